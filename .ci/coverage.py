#!/usr/bin/env python3
"""Usage: coverage.py [FOLDER...]
Reports the lines that the tests in build-ci-asan ran, and fails if too few of the core's did.
It lists the lines that did not run in those folders. `./dev coverage` runs the tests first.
"""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from layers import layer_of

BUILD = Path("build-ci-asan")
CORE = ["mem", "view", "wire", "graph", "net"]
LEAST_PERCENT = 95

Lines = dict[int, bool]


def output(*command: str | Path) -> str:
    # llvm-cov warns of each inline function that one program holds unused and another runs.
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return result.stdout


def lines_run() -> dict[Path, Lines]:
    """Programs differ in their traits and templates, so each is read alone. Any may run a line."""
    profile = BUILD / "tests.profdata"
    output("llvm-profdata-19", "merge", "-o", profile, *BUILD.glob("profiles/*.profraw"))
    files: dict[Path, Lines] = defaultdict(dict)
    for target in json.loads((BUILD / "meson-info/intro-targets.json").read_text()):
        program = Path(target["filename"][0])
        is_linked = target["type"] in ("executable", "shared library") and program.exists()
        if not is_linked or b"__llvm_covmap" not in program.read_bytes():
            continue
        export = ["export", "--format=lcov", "--skip-functions", "--skip-branches"]
        for record in output("llvm-cov-19", *export, "--instr-profile", profile, program).split(
            "\n"
        ):
            if record.startswith("SF:"):
                lines = files[Path(record[3:]).resolve()]
            elif record.startswith("DA:"):
                number, count = map(int, record[3:].split(","))
                lines[number] = lines.get(number, False) or count > 0
    root = Path.cwd()
    return {file.relative_to(root): files[file] for file in files if file.is_relative_to(root)}


def report(name: str, ran: list[bool]) -> float:
    percent = 100 * sum(ran) / len(ran)
    print(f"{name:<14} {percent:5.1f}% {sum(ran):6} of {len(ran):5} lines")
    return percent


def main() -> None:
    layers: dict[str, list[bool]] = defaultdict(list)
    for file, lines in sorted(lines_run().items()):
        if layer := layer_of(file):
            layers[layer if layer.startswith("src/") else layer.split("/")[0]] += lines.values()
        if any(map(file.is_relative_to, sys.argv[1:])):
            for number, text in enumerate(file.read_text().split("\n"), 1):
                if not lines.get(number, True):
                    print(f"{file}:{number}:{text}")
    for layer in CORE:
        report(layer, layers[layer])
    percent = report("the core", [ran for layer in CORE for ran in layers[layer]])
    print()
    for layer in sorted(layers.keys() - CORE):
        report(layer, layers[layer])
    if percent < LEAST_PERCENT:
        sys.exit(f"The tests must run {LEAST_PERCENT}% of the core's lines")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Usage: tidy.py BUILD_DIR [FOLDER...]
Runs clang-tidy on what Meson compiles, or on the part of it in those folders.

Most of its time on a C++ file goes to the standard headers, so a folder's files are read as one.
Files whose private names clash are kept apart. What a group shows counts only if the file shows it
alone too, so the result can be repeated with `clang-tidy-19 -p BUILD_DIR FILE`.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
ROOT = Path.cwd()
# What names an output, g++'s precompiled headers, and fmt's code.
UNWANTED = (
    r" -(MQ|MF|o|c) \S+| -MD| -include \w+\.hpp| -fpch-preprocess| -DFMT_HEADER_ONLY|^.*?(?= -)"
)
# These do not bear on what the source means, and would only make more groups.
IRRELEVANT = r" -I\S+\.p\b| -O\w| -Werror\b| -fPIC| -pthread| -ffunction-sections| -fdiagnostics\S+"


def groups() -> dict[tuple[Path, str], list[Path]]:
    """Each file once, however often it is built, under its folder and its flags."""
    commands = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        commands.setdefault((BUILD / entry["file"]).resolve(), entry["command"])
    folders = [Path(folder).resolve() for folder in sys.argv[2:]] or [ROOT]
    found = defaultdict(list)
    for file, command in commands.items():
        is_wanted = any(map(file.is_relative_to, folders)) and file.suffix in (".c", ".cpp")
        if is_wanted and not file.is_relative_to(ROOT / "subprojects"):
            flags = re.sub(IRRELEVANT, "", re.sub(UNWANTED, "", command))
            found[file if file.suffix == ".c" else file.parent, flags].append(file)
    return found


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=BUILD, capture_output=True, text=True)


def tidy(file: Path, flags: list[str], *options: str) -> str:
    """What is wrong, or nothing."""
    result = run("clang-tidy-19", "--quiet", *options, file, "--", *flags)
    return f"{result.stdout}{result.stderr}{file} failed\n" if result.returncode else ""


def unite(files: list[Path]) -> Path:
    # The analyzer passes over included files, unless the main one has such a name.
    unit = BUILD / "tidy" / files[0].relative_to(ROOT).with_name(f"UnifiedSource-{files[0].name}")
    unit.parent.mkdir(parents=True, exist_ok=True)
    unit.write_text("".join(f'#include "{file}"  // NOLINT\n' for file in files))
    return unit


def blamed(files: list[Path], report: str) -> list[Path]:
    """Those of `files` that the report has an error in. Any of them may be behind one elsewhere."""
    places = set(map(Path, re.findall(r"^(.+?):\d+:\d+: error", report, re.MULTILINE)))
    return sorted(places) if places and places <= set(files) else files


def check(files: list[Path], flags: list[str]) -> str:
    if len(files) < 2:
        return "".join(tidy(file, flags) for file in files)
    parsed = run("clang++-19", "-fsyntax-only", "-w", "-ferror-limit=0", *flags, unite(files))
    if parsed.returncode:
        apart = blamed(files, parsed.stderr)
        if len(apart) == len(files):
            apart = files[len(files) // 2 :]
        return check([file for file in files if file not in apart], flags) + check(apart, flags)
    # The settings are looked for beside the main file, which is not among the sources.
    settings = BUILD / "tidy" / files[0].relative_to(ROOT).with_suffix(".yaml")
    settings.write_text(run("clang-tidy-19", "--dump-config", files[0], "--").stdout)
    report = tidy(unite(files), flags, f"--config-file={settings}")
    return report and "".join(tidy(file, flags) for file in blamed(files, report))


def main() -> None:
    work = sorted(groups().items(), key=lambda group: -len(group[1]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        report = "".join(pool.map(lambda group: check(group[1], shlex.split(group[0][1])), work))
    if report or not work:
        sys.exit(report or "There is no file to check")
    print(f"clang-tidy finds nothing in {sum(len(files) for _, files in work)} files")


if __name__ == "__main__":
    main()

"""Measures everything, and writes the figures into docs/performance.md and docs/performance/.

Usage: ./dev bench [--page [PART...]]

The parts are build, firmware, rows, shapes, vertices and bindings. Each one's result is kept in
build-bench/figures, so naming some measures only those again. `build` alone writes nothing.
"""

import json
import os
import platform
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import charts
import tables

KEPT = Path("build-bench/figures")
PAGE = Path("docs/performance.md")
FOLDER = Path("docs/performance")
BENCH = "tools/bench/run"
IN_BUILD = {**os.environ, "BUILD_DIR": "build-bench"}
FOOTPRINTS = "build-bench/firmware/cortex-m0"

COMMANDS = {
    "build": f"{BENCH} --list && bindings/bench/run 0",
    "firmware": f"firmware/build cortex-m0 >&2"
    f" && ninja -C {FOOTPRINTS} --quiet firmware/graph.elf firmware/router.elf >&2"
    f" && size {FOOTPRINTS}/firmware/graph.elf {FOOTPRINTS}/firmware/router.elf",
    "rows": f"{BENCH} --json --time 80ms --rounds 7",
    "shapes": f"{BENCH} shapes",
    "vertices": f"{BENCH} vertices --rounds 3",
    "bindings": "bindings/bench/run 15",
}


def measure(part: str) -> bool:
    start = time.monotonic()
    result = subprocess.run(
        COMMANDS[part], shell=True, env=IN_BUILD, stdout=subprocess.PIPE, text=True
    )
    verdict = "FAILED" if result.returncode else "done"
    print(f"{part}: {verdict} in {time.monotonic() - start:.0f} s", file=sys.stderr)
    # An arm that fails is part of the result, and an earlier result must not pass for this one.
    (KEPT / part).unlink(missing_ok=True)
    if result.stdout:
        (KEPT / part).write_text(result.stdout)
    return result.returncode == 0


def version_of(package: str) -> str:
    query = ["dpkg-query", "-W", "-f", "${source:Upstream-Version}", package]
    return subprocess.check_output(query, text=True).split("+")[0]


def machine(rows: dict) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    lock = Path("tools/bench/arms/iceoryx2/Cargo.lock").read_text()
    zenoh = next(Path("build-bench/zenoh/conda-meta").glob("libzenohc-*")).name.split("-")[1]
    compiler = subprocess.check_output(["g++", "-dumpfullversion"], text=True).strip()
    iceoryx2 = re.findall(r'name = "iceoryx2"\nversion = "(.*)"', lock)[0]
    return (
        f"On {os.cpu_count()} processors ({model[1] if model else platform.machine()}), with"
        f" g++ {compiler}, zenoh-c {zenoh}, iceoryx {version_of('iceoryx')},\n"
        f"iceoryx2 {iceoryx2}, ZeroMQ {version_of('libzmq3-dev')},"
        f" NNG {version_of('libnng-dev')} and mosquitto {version_of('mosquitto')}. Each figure is"
        f" the median of\n{rows['rounds']} interleaved rounds of {rows['seconds']} s.\n"
    )


def warn_if_disturbed(rows: list[tables.Row]) -> None:
    alone = [arm for row in rows if row["unit"] == "ns" for arm in row["arms"] if "median" in arm]
    share = median(arm["cpu_cores"][0] for arm in alone)
    if share < 0.95:
        print(
            f"The machine was busy: a spinning process got {share:.0%} of a core.", file=sys.stderr
        )


def fill(path: Path, sections: dict[str, str]) -> None:
    """Replaces what lies between each `<!-- figures: NAME -->` and the next `<!-- end -->`."""
    path.write_text(
        re.sub(
            r"(<!-- figures: (\w+) -->\n).*?(<!-- end -->)",
            lambda found: f"{found[1]}\n{sections[found[2]].strip()}\n\n{found[3]}",
            path.read_text(),
            flags=re.DOTALL,
        )
    )


def write_pages() -> None:
    missing = [part for part in COMMANDS if not (KEPT / part).exists() and part != "build"]
    if missing:
        sys.exit(f"Nothing is written without these: ./dev bench --page {' '.join(missing)}")
    kept = {path.name: path.read_text() for path in KEPT.iterdir()}
    measured = json.loads(kept["rows"])
    rows = measured["rows"]
    budgets = tables.budgets(kept["vertices"], kept["firmware"])
    sections = {
        **kept,
        "machine": machine(measured),
        "rows": measured["table"],
        "summary": tables.summary(rows),
        "scale": tables.scale(rows),
        "budgets": budgets,
        "shortfalls": tables.shortfalls(rows, [budgets, kept["shapes"], kept["bindings"]]),
    }
    fill(PAGE, sections)
    fill(FOLDER / "figures.md", sections)
    charts.draw_speeds(rows, FOLDER / "speeds.svg")
    charts.draw_sizes(rows, FOLDER / "sizes.svg")
    print(sections["shortfalls"], f"Wrote {PAGE} and {FOLDER}/.", sep="\n")
    warn_if_disturbed(rows)


def main(parts: list[str]) -> int:
    if not set(parts) <= {*COMMANDS}:
        print(__doc__, file=sys.stderr)
        return 2
    KEPT.mkdir(parents=True, exist_ok=True)
    succeeded = [measure(part) for part in parts or COMMANDS]
    if parts != ["build"]:
        write_pages()
    return 0 if all(succeeded) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

#!/usr/bin/env python3
"""Measures C, Rust and Go in turns, and prints a Markdown table.

Usage: compare.py C RUST GO [ROUNDS]

Each program takes `ROW COUNT`. It warms up on COUNT/5 values of 64 bytes, which start with their
little-endian index, and prints the nanoseconds for each of COUNT more; Go adds its allocations for
each. A receiver checks every value.

    publish   to a lone node's vertex, with no subscriber
    loan      the same, filling a loan
    callback  publish, with one callback
    take      publish 64, then take them one by one from a pull subscription
    receive   take in batches of up to 256 what C's `send` publishes from another process
    call      an empty cgo call
"""

import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from statistics import median

PATIENCE_S = 120
# Each row's count, and its languages.
ROWS = {
    "publish": (4_000_000, ["C", "Rust", "Go"]),
    "call": (4_000_000, ["Go"]),
    "loan": (3_000_000, ["C", "Rust"]),
    "callback": (4_000_000, ["C", "Rust"]),
    "take": (1_600_000, ["C", "Rust"]),
    "receive": (3_000_000, ["C", "Rust", "Go"]),
}

Times = dict[tuple[str, str], list[float]]


def measure(programs: dict[str, str], language: str, row: str) -> list[float]:
    cores = sorted(os.sched_getaffinity(0))
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())

        def start(program: str, row_name: str, core: int) -> subprocess.Popen[str]:
            command = ["taskset", "-c", str(core), program, row_name, str(ROWS[row][0])]
            environment = {**os.environ, "TRACER_RUNTIME_DIR": folder}
            process = stack.enter_context(
                subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
            )
            stack.callback(process.kill)
            return process

        processes = [start(programs[language], row, cores[-1])]
        if row == "receive":
            processes.append(start(programs["C"], "send", cores[0]))
        outputs = []
        for process in processes:
            outputs.append(process.communicate(timeout=PATIENCE_S)[0])
            if process.returncode != 0:
                sys.exit(f"{language}'s {row} failed")
    return [float(word) for word in outputs[0].split()]


def verdict(row: str, language: str, times: Times, allocations: float) -> str:
    """Compares each round with the same round of C, since times drift."""
    if language == "C" or row == "call":
        return ""
    pairs = list(zip(times[row, language], times[row, "C"]))
    if language == "Rust":
        ratio = median(ours / c for ours, c in pairs)
        text, is_met = f"{ratio:.2f}x C's time (goal 1.10x", ratio <= 1.1
    elif row == "publish":
        calls = median((go - c) / call for (go, c), call in zip(pairs, times["call", "Go"]))
        text = f"C + {calls:.2f} cgo calls, {allocations:.2f} allocations (goal 1 and 0"
        is_met = calls <= 1 and allocations < 0.005
    else:
        ratio = median(c / ours for ours, c in pairs)
        text, is_met = f"{ratio:.0%} of C's rate (goal 70%", ratio >= 0.7
    return f"{text}: {'met' if is_met else 'MISSED'})"


def main(c: str, rust: str, go: str, rounds: str = "15") -> None:
    programs = {"C": c, "Rust": rust, "Go": go}
    times: Times = defaultdict(list)
    allocations: dict[tuple[str, str], float] = defaultdict(float)
    for turn in range(int(rounds)):
        for row, (_, languages) in ROWS.items():
            first = turn % len(languages)
            for language in languages[first:] + languages[:first]:
                time, *allocated = measure(programs, language, row)
                times[row, language].append(time)
                allocations[row, language] = max([allocations[row, language], *allocated])

    print("| Row | Language | Median ns | Range | Against C |\n| --- | --- | ---: | ---: | --- |")
    for (row, language), each in times.items():
        figures = f"{median(each):.1f} | {min(each):.1f}-{max(each):.1f}"
        against = verdict(row, language, times, allocations[row, language])
        print(f"| {row} | {language} | {figures} | {against} |")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if 4 <= len(sys.argv) <= 5 else __doc__)

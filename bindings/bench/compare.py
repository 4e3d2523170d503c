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
    copy      the same, through Go's copying Receive
    call      an empty cgo call
    bare      one cgo call of tracer_publish, with no binding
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
    "publish": (1_000_000, ["C", "Rust", "Go"]),
    "call": (1_000_000, ["Go"]),
    "bare": (1_000_000, ["Go"]),
    "loan": (800_000, ["C", "Rust"]),
    "callback": (1_000_000, ["C", "Rust"]),
    "take": (320_000, ["C", "Rust"]),
    "receive": (800_000, ["C", "Rust", "Go"]),
    "copy": (800_000, ["Go"]),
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
        if row in ("receive", "copy"):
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

    def ratio(other: list[float]) -> float:
        return median(ours / theirs for ours, theirs in zip(times[row, language], other))

    def goal(what: str, is_met: bool) -> str:
        return f"(goal {what}: {'met' if is_met else 'MISSED'})"

    if language == "Rust":
        time = ratio(times[row, "C"])
        return f"{time:.2f}x C's time {goal('1.10x', time <= 1.1)}"
    if row in ("receive", "copy"):
        rate = 1 / ratio(times["receive", "C"])
        return f"{rate:.0%} of C's rate {goal('70%', rate >= 0.7)}"
    rounds = zip(times[row, "Go"], times["publish", "C"], times["call", "Go"])
    calls = median((go - c) / call for go, c, call in rounds)
    if row == "bare":
        return f"C + {calls:.2f} empty calls"
    return (
        f"C + {calls:.2f} empty calls {goal('1', calls <= 1)}; "
        f"{ratio(times['bare', 'Go']):.2f}x bare; "
        f"{allocations:.2f} allocations {goal('0', allocations < 0.005)}"
    )


def main(c: str, rust: str, go: str, rounds: str = "51") -> None:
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

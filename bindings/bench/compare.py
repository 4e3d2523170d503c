#!/usr/bin/env python3
"""Measures C, Rust and Go in turns, and prints Markdown tables.

Usage: compare.py C RUST GO [ROUNDS]

Each program takes `ROW COUNT SIZE`. It warms up on COUNT/5 values, which start with their
little-endian index if it fits, and prints the nanoseconds for each of COUNT more; Go adds its
allocations for each. A receiver checks every value.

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
from operator import truediv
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
USUAL_SIZE = 64
SIZES = [0, 100, 1000, 1100, 4090, 4100, 65_500, 65_600, 3_000_000]
# How much dearer, both alone and beside C, a size may be than one within a tenth of it.
MOST_STEP = 1.5

Times = dict[tuple[str, str], list[float]]


def measure(programs: dict[str, str], language: str, row: str, size: int) -> list[float]:
    count = ROWS[row][0] if size == USUAL_SIZE else max(100_000_000 // (size + 500), 50)
    cores = sorted(os.sched_getaffinity(0))
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())

        def start(program: str, row_name: str, core: int) -> subprocess.Popen[str]:
            command = ["taskset", "-c", str(core), program, row_name, str(count), str(size)]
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


def compare_sizes(programs: dict[str, str], row: str, rounds: int) -> None:
    times: dict[str, list[list[float]]] = {name: [[] for _ in SIZES] for name in programs}
    for _ in range(rounds):
        for at, size in enumerate(SIZES):
            for language in programs:
                times[language][at].append(measure(programs, language, row, size)[0])
    for language, by_size in times.items():
        own = [median(each) for each in by_size]
        beside_c = [median(map(truediv, *pair)) for pair in zip(by_size, times["C"])]
        cells = [f"{time:.0f}" for time in own]
        for at in range(1, len(SIZES)):
            pairs = (own[at - 1 : at + 1], beside_c[at - 1 : at + 1])
            step = min(max(pair) / min(pair) for pair in pairs)
            if SIZES[at] * 10 <= SIZES[at - 1] * 11 and step > MOST_STEP:
                cells[at] += f" CLIFF at {SIZES[at]} B"
        print(f"| {row}, {language} | {' | '.join(cells)} |")


def main(c: str, rust: str, go: str, rounds: str = "51") -> None:
    programs = {"C": c, "Rust": rust, "Go": go}
    times: Times = defaultdict(list)
    allocations: dict[tuple[str, str], float] = defaultdict(float)
    for turn in range(int(rounds)):
        for row, (_, languages) in ROWS.items():
            first = turn % len(languages)
            for language in languages[first:] + languages[:first]:
                time, *allocated = measure(programs, language, row, USUAL_SIZE)
                times[row, language].append(time)
                allocations[row, language] = max([allocations[row, language], *allocated])

    print("| At 64 B | Median ns | Range | Against C |\n| --- | ---: | ---: | --- |")
    for (row, language), each in times.items():
        figures = f"{median(each):.1f} | {min(each):.1f}-{max(each):.1f}"
        against = verdict(row, language, times, allocations[row, language])
        print(f"| {row}, {language} | {figures} | {against} |")

    print(f"\n| ns for a value of this many bytes | {' | '.join(map(str, SIZES))} |")
    print("| --- |" + " ---: |" * len(SIZES))
    for row in ("publish", "receive"):
        compare_sizes(programs, row, max(int(rounds) // 3, 1))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if 4 <= len(sys.argv) <= 5 else __doc__)

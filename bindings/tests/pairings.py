#!/usr/bin/env python3
"""Has every language send values to every language, in the domain and over TCP.

Usage: pairings.py TOOLS_FOLDER NAME=PEER...

Each language has a peer program, which exits 0 only if all went well:

    peer pub PATH PLACE        waits for a subscriber, publishes stdin's values, and flushes
    peer sub PATH PLACE COUNT  says "ready" on stderr, and writes COUNT values to stdout

A value follows its length, a little-endian u32. PLACE is `domain`, `connect=URL`, or `listen=URL`,
in which case the peer says "listening on URL" on stderr.
"""

import itertools
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

PATH = "/pair/value"
SIZES = [1, 64, 0, 8 << 20, 4095, 8 << 20, 7]
PATIENCE_S = 60
TRANSPORTS = ["domain", "tcp, publisher listens", "tcp, subscriber listens"]

# From a role and a place to a command line.
Language = Callable[[str, str], list[str]]


class Failure(Exception):
    pass


def peer(program: str) -> Language:
    return lambda role, place: [program, role, PATH, place] + [str(len(SIZES))] * (role == "sub")


def shell(folder: str) -> Language:
    def command(role: str, place: str) -> list[str]:
        where = [] if place == "domain" else [f"--{place}"]
        how = ["--wait-for", "1"] if role == "pub" else ["--ready", "-C", str(len(SIZES))]
        return [f"{folder}/tracer-{role}", "--framed", *where, *how, PATH]

    return command


class Side:
    """A running peer. Its output goes to files, so that it never waits for this script."""

    def __init__(self, process: subprocess.Popen[bytes], role: str, errors: Path) -> None:
        self.process, self.role, self.errors = process, role, errors

    def failure(self, what: str) -> Failure:
        return Failure(f"{self.role} {what}: {self.errors.read_text(errors='replace').strip()}")

    def hear(self, pattern: str) -> re.Match[str]:
        deadline = time.monotonic() + PATIENCE_S
        while True:
            is_over = self.process.poll() is not None or time.monotonic() > deadline
            if said := re.search(pattern, self.errors.read_text(errors="replace")):
                return said
            if is_over:
                raise self.failure(f"never said {pattern!r}")
            time.sleep(0.002)

    def finish(self) -> None:
        try:
            if status := self.process.wait(PATIENCE_S):
                raise self.failure(f"exited {status}")
        except subprocess.TimeoutExpired:
            raise self.failure("never ended") from None


@contextmanager
def start(language: Language, role: str, place: str, values: Path, run: Path) -> Iterator[Side]:
    environment = {**os.environ, "TRACER_RUNTIME_DIR": str(run), "TRACER_DOMAIN": "pairings"}
    errors = run / f"{role}.err"
    with values.open("rb") as stdin, (run / f"{role}.out").open("wb") as stdout:
        with errors.open("wb") as stderr:
            process = subprocess.Popen(
                language(role, place), stdin=stdin, stdout=stdout, stderr=stderr, env=environment
            )
    try:
        yield Side(process, role, errors)
    finally:
        process.kill()
        process.wait()


def exchange(publisher: Language, subscriber: Language, transport: str, values: Path) -> None:
    order = [(subscriber, "sub"), (publisher, "pub")]
    if transport == "tcp, publisher listens":
        order.reverse()
    place = "domain" if transport == "domain" else "listen=tcp://127.0.0.1:0"
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder)
        with start(*order[0], place, values, run) as first:
            if place == "domain":
                first.hear(r"ready\n")
            else:
                place = "connect=" + first.hear(r"listening on (\S+)\n")[1]
            with start(*order[1], place, values, run) as second:
                second.finish()
                first.finish()
        if (run / "sub.out").read_bytes() != values.read_bytes():
            raise Failure("what arrived is not what was sent")


def main(tools: str, *peers: str) -> int:
    languages = {name: peer(program) for name, program in (p.split("=", 1) for p in peers)}
    languages["shell"] = shell(tools)
    cases = list(itertools.product(languages, languages, TRANSPORTS))
    seeded = random.Random(1)
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        values = Path(folder, "values")
        values.write_bytes(b"".join(struct.pack("<I", n) + seeded.randbytes(n) for n in SIZES))
        for source, sink, transport in cases:
            try:
                exchange(languages[source], languages[sink], transport, values)
            except Failure as failure:
                failures += 1
                print(f"{source} to {sink} ({transport}): {failure}", file=sys.stderr)
    print(f"{len(cases) - failures} of {len(cases)} pairings of {', '.join(languages)} passed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)

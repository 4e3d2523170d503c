#!/usr/bin/env python3
"""Fails unless each binding wraps every function of tracer.h, or says why not.

A binding wraps a function when its own code, outside comments and tests, names it. Its
`left-out.txt` has a line for each that it does not: the name, then the reason.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STRING_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\\n])*"|//[^\n]*|/\*.*?\*/""", re.DOTALL)
CGO_PREAMBLE = re.compile(r'(/\*(?:(?!\*/).)*\*/\n|(?://[^\n]*\n)+)import "C"', re.DOTALL)


def code(text: str) -> str:
    return STRING_OR_COMMENT.sub(" ", text)


def names_in(file: Path) -> set[str]:
    text = file.read_text()
    preambles = [
        found[2:-3] if found.startswith("/*") else re.sub(r"(?m)^//", "", found)
        for found in CGO_PREAMBLE.findall(text)
    ]
    return {name for part in [text, *preambles] for name in re.findall(r"\btracer_\w+", code(part))}


def declared(header: Path) -> set[str]:
    text = re.sub(r"(?m)^#\s*define.*", "", code(header.read_text()))
    return set(re.findall(r"\bTRACER_API\b[^;(]*?\b(tracer_\w+)\s*\(", text))


def faults(functions: set[str], sources: list[Path], exceptions: Path) -> list[str]:
    wrapped = functions & {name for source in sources for name in names_in(source)}
    lines = [line.split(None, 1) for line in exceptions.read_text().splitlines()]
    entries = [words for words in lines if words and not words[0].startswith("#")]
    listed = {words[0] for words in entries}
    kinds = {
        "is neither wrapped nor listed here": functions - wrapped - listed,
        "is listed here, but is wrapped": listed & wrapped,
        "is listed here, but is not in tracer.h": listed - functions,
        "is listed here with no reason": {words[0] for words in entries if len(words) == 1},
    }
    where = exceptions.relative_to(ROOT)
    return [f"{where}: {name} {fault}" for fault, names in kinds.items() for name in sorted(names)]


def main() -> int:
    functions = declared(ROOT / "capi/tracer.h")
    rust, go = ROOT / "bindings/rust", ROOT / "bindings/go"
    go_sources = [f for f in [*go.glob("*.go"), *go.glob("*.[ch]")] if not f.stem.endswith("_test")]
    found = faults(functions, list(rust.glob("tracer/src/**/*.rs")), rust / "left-out.txt")
    found += faults(functions, go_sources, go / "left-out.txt")
    if not functions:
        found.append("capi/tracer.h seems to declare no function")
    print("\n".join(found) or f"Rust and Go account for all {len(functions)} functions of tracer.h")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Holds every #include to the table in docs/architecture.md."""

import os
import re
import sys
from pathlib import Path

CORE = ["mem", "view", "wire", "graph", "net", "hw"]
# A layer may also use what these may use. A file's layer is the longest name that starts its path.
MAY_USE = {
    "mem": [],
    "view": ["mem"],
    "wire": ["view"],
    "graph": ["wire"],
    "net": ["graph"],
    "hw": ["graph"],
    "src/pch": CORE,
    "src/bare": CORE,
    "src/os": CORE,
    "src/links": ["src/os"],
    "src/backends": ["src/os"],
    "src/host": ["src/links"],
    "capi/tracer.h": [],
    "capi": [*CORE, "capi/tracer.h"],
    "capi/linux": ["capi", "src/host", "src/backends"],
    "capi/bare/tracer_firmware.h": ["capi/tracer.h"],
    "capi/bare": ["capi", "capi/bare/tracer_firmware.h"],
    "firmware": ["capi/bare/tracer_firmware.h"],
    "firmware/footprint": ["firmware", *CORE],
    "bindings": ["capi/tracer.h"],
    "tools": ["capi/tracer.h"],
    "tools/bench": ["tools", *CORE],
}
# Each target has its own, for every layer that firmware builds.
TARGET_HEADERS = {"tracer/config.hpp": "mem", "tracer/policies.hpp": "mem", "target.hpp": "capi"}
INCLUDE_FOLDERS = ["include", "src", "src/bare/config", "capi", "capi/bare", "tools", "firmware"]

# These run without an operating system, so they get no other header from outside the project.
PORTABLE_LAYERS = {*CORE, "capi", "capi/tracer.h"}
PORTABLE_HEADERS = """algorithm array atomic bit cassert charconv climits compare concepts cstddef
    cstdint cstdlib cstring expected functional initializer_list iterator limits memory new numeric
    optional ranges span string_view tuple type_traits utility variant stddef.h stdint.h""".split()

# cgo has its #include lines in comments.
INCLUDE = re.compile(r'\s*(?://\s*)?#\s*include\s*[<"]([^>"]+)')
SUFFIXES = {".c", ".h", ".cpp", ".hpp", ".go"}


def layer_of(file: Path) -> str | None:
    if file == Path("include/tracer/policies.hpp"):
        return "mem"
    for layer in CORE:
        if file.is_relative_to(f"include/tracer/{layer}") or file.is_relative_to(f"src/{layer}"):
            return layer
    return max(filter(file.is_relative_to, MAY_USE), key=len, default=None)


def usable_by(layer: str) -> set[str]:
    return {layer}.union(*map(usable_by, MAY_USE[layer]))


def objection(file: Path, layer: str, header: str) -> str | None:
    if header in TARGET_HEADERS:
        used = TARGET_HEADERS[header]
    else:
        places = (
            Path(os.path.normpath(Path(at, header))) for at in [file.parent, *INCLUDE_FOLDERS]
        )
        found = next(filter(Path.is_file, places), None)
        if not found:
            is_allowed = layer not in PORTABLE_LAYERS or header in PORTABLE_HEADERS
            return None if is_allowed else f"{layer} is portable, and may not include {header}"
        used = layer_of(found) or str(found.parent)
    return None if used in usable_by(layer) else f"{layer} may not use {used} ({header})"


def main() -> None:
    """Reads the names of the files from standard input, each ended by a NUL."""
    objections = []
    count = 0
    for file in sorted(map(Path, sys.stdin.read().split("\0")[:-1])):
        if file.suffix not in SUFFIXES or file.parts[0] in ("tests", "docs"):
            continue
        layer = layer_of(file)
        if not layer:
            objections.append(f"{file}: it is in no layer")
            continue
        for number, line in enumerate(file.read_text().splitlines(), 1):
            if match := INCLUDE.match(line):
                count += 1
                if reason := objection(file, layer, match[1]):
                    objections.append(f"{file}:{number}: {reason}")
    if objections or not count:
        sys.exit("\n".join(objections) or "There is no #include to check")
    print(f"{count} includes keep to the layers")


if __name__ == "__main__":
    main()

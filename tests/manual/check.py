#!/usr/bin/env python3
"""Checks the links and runs the examples of the pages named, or of all. .ci/examples starts it."""

import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from page import Page

# Nothing that an example starts can leave the machine, or outlive its page.
ISOLATED = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
AS_ROOT = [] if os.geteuid() == 0 else ["--map-root-user"]


def broken_links(page: Page) -> list[str]:
    faults = []
    for file, anchor in page.links():
        if not file.exists():
            faults.append(f"{page.path}: there is no {file}")
        elif anchor and anchor not in Page(file).anchors():
            faults.append(f"{page.path}: {file} has no heading #{anchor}")
    return faults


def unlisted(pages: list[Page]) -> list[str]:
    listed = {file for file, _ in Page(Path("README.md")).links()}
    manual = [page.path for page in pages if page.path.parent.name == "docs"]
    return [f"README.md does not list {path}" for path in manual if path not in listed]


def failed_examples(page: Page) -> list[str]:
    command = [sys.executable, "-B", Path(__file__).with_name("run_page.py"), page.path]
    result = subprocess.run(ISOLATED + AS_ROOT + command, capture_output=True, text=True)
    return [f"{result.stdout}{result.stderr}{page.path} failed"] if result.returncode else []


def main() -> int:
    everything = [*Path().glob("*.md"), *Path("docs").rglob("*.md")]
    pages = [Page(Path(path)) for path in sys.argv[1:] or sorted(everything)]
    modes = Counter(example.mode for page in pages for example in page.examples())
    faults = unlisted(pages) + [fault for page in pages for fault in broken_links(page)]
    with ThreadPoolExecutor(3) as pool:
        faults += [fault for found in pool.map(failed_examples, pages) for fault in found]
    counts = ", ".join(f"{count} {mode}" for mode, count in modes.most_common())
    links = sum(len(page.links()) for page in pages)
    print(*faults, f"{len(pages)} pages, {links} links; examples: {counts}", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

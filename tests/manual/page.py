"""A page of the manual: its links, its headings and its examples.

A code block runs as it is, unless a comment that readers do not see stands just before it:

    <!-- example: MODE -->

    run           It runs, and prints each line that a `prints: LINE` comment promises.
    serve         Each of its lines is a command that must start, and run until it is stopped.
    file NAME     It is saved for the page's later blocks.
    output        It is all that the example before it writes to stdout.
    printed       Its lines are among those that the hidden code prints, but for numbers and blanks.
    compile, WHY  It cannot run, and is compiled.
    parse, WHY    It cannot run, and is parsed.

Further lines of the comment are hidden code, in which a line `...` stands for the block. That is in
the block's language, or is shell around data. Shell code finds the source tree at `$checkout`.
"""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

BLOCK = re.compile(
    r"^(?: *<!-- example: (?P<mark>(?:(?!-->).)*)-->\n)?"
    r"(?P<indent> *)```(?P<language>[^\n]*)\n(?P<text>.*?)^(?P=indent)```\n",
    re.MULTILINE | re.DOTALL,
)
PROMISE = re.compile(r"(?:#|//).*\bprints: (.*)")
LISTINGS = {"text", "mermaid"}


@dataclass
class Example:
    where: str
    language: str
    mode: str
    argument: str
    text: str
    hidden: str
    output: str | None = None

    def around(self, text: str) -> str:
        """The hidden code, with `text` in the block's place."""
        before, _, after = self.hidden.partition("\n...\n")
        return f"{before}\n{text}{after}"

    @property
    def source(self) -> str:
        return self.around(self.text)

    @property
    def promises(self) -> list[str]:
        return self.text.splitlines() if self.mode == "printed" else PROMISE.findall(self.source)


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_text()
        self.prose = BLOCK.sub("", self.text)

    def examples(self) -> list[Example]:
        if stray := re.search(r"<!-- *example.*|```.*|~~~.*", self.prose):
            raise ValueError(f"{self.path}: `{stray[0]}` is not part of a well-formed block")
        examples: list[Example] = []
        for block in BLOCK.finditer(self.text):
            if not block["mark"] and block["language"] in LISTINGS:
                continue
            head, newline, hidden = (block["mark"] or "run").partition("\n")
            mode, _, argument = head.strip().partition(" ")
            line = self.text.count("\n", 0, block.start("language")) + 1
            text = textwrap.dedent(block["text"])
            if mode == "output":
                examples[-1].output = text
                continue
            where = f"{self.path}:{line}"
            examples.append(
                Example(
                    where, block["language"], mode.rstrip(","), argument, text, newline + hidden
                )
            )
        return examples

    def anchors(self) -> set[str]:
        headings = re.findall(r"(?m)^#+ (.*)", self.prose)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    def links(self) -> list[tuple[Path, str]]:
        """The file and the anchor of each link that stays in the project."""
        targets = re.findall(r"\]\((?!\w+://)([^)#\s]*)#?([^)\s]*)\)", self.prose)
        return [(self.path.parent / (file or self.path.name), anchor) for file, anchor in targets]

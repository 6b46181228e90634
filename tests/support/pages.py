"""The manual's pages, read as a reader follows them."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from support.project import REPOSITORY

PAGES = [
    *(REPOSITORY / name for name in ("README.md", "CHANGELOG.md", "data/samples/README.md")),
    *sorted((REPOSITORY / "docs").rglob("*.md")),
]
_FENCE = r"^```{}\n(.*?)^```\n"


class Block(NamedTuple):
    language: str
    text: str
    # A text block directly below this one shows what its commands print.
    output: str

    @property
    def file(self):
        """Where the reader is to save the block, if its first line is a comment with just that name."""
        named = re.match(r"(?:#|--) ([\w/-]+\.(?:toml|sql|csv|py))\n", self.text)
        return named and Path(named[1])

    @property
    def lines(self):
        return [line for line in self.text.replace("\\\n", " ").splitlines() if line.strip() and line[0] != "#"]


class Command(NamedTuple):
    variables: dict[str, str]
    words: list[str]
    # The file after a `>`.
    saved_as: str | None


def blocks_of(page):
    pattern = _FENCE.format(r"(\w*)") + rf"(?=\n?{_FENCE.format('text')}|)"
    return [Block(*found) for found in re.findall(pattern, page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)]


def command_of(line):
    words, variables = shlex.split(line, comments=True), {}
    while words and re.match(r"[A-Z_]+=", words[0]):
        name, _, variables[name] = words.pop(0).partition("=")
    return Command(variables, words[:-2], words[-1]) if words[-2:-1] == [">"] else Command(variables, words, None)


def prose_of(page):
    return re.sub(_FENCE.format(r"\w*"), "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def lines_not_printed(shown, printed):
    """Spacing does not count, nor the length of a rule. An ellipsis stands for any text."""
    printed = _squeezed(printed)
    return [line for line in shown.splitlines() if not all(_squeezed(part) in printed for part in line.split("…"))]


def _squeezed(text):
    return " ".join(re.sub("─{3,}", "───", text).split())

"""The vocabulary in cues.txt, as regular expressions."""

from __future__ import annotations

import re
from functools import cache
from importlib import resources


def sections(name: str) -> dict[str, list[str]]:
    """The lines under each `## heading` of one of this package's text files."""
    text = resources.files("skeptic.audit").joinpath(name).read_text("utf-8")
    blocks = (block.strip().splitlines() for block in text.split("\n## ")[1:])
    return {lines[0]: lines[1:] for lines in blocks}


_SECTIONS = sections("cues.txt")


def source(name: str) -> str:
    return re.sub(r"<([a-z]+)>", lambda other: source(other[1]), "|".join(_SECTIONS[name]))


@cache
def cue(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{source(name)})(?!\w)")

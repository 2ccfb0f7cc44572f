"""The text that an arm hands to the agent: TOOLS.md whole, without one entry, or shuffled."""

from __future__ import annotations

import random
import re
from collections import defaultdict
from pathlib import Path

from skeptic.core.errors import InputError
from skeptic.publish.manual import FURTHER_PAGES

_ENTRY = re.compile(r"^### .*\((B\d+)(?:, contested)?\)\n(?:(?!#).*\n)*", re.MULTILINE)


def read_notes(directory: Path) -> str:
    """TOOLS.md and the files that continue it."""
    further = [path for path in directory.glob("TOOLS-*.md") if re.fullmatch(FURTHER_PAGES, path.name)]
    paths = [directory / "TOOLS.md", *sorted(further, key=lambda path: (len(path.name), path.name))]
    try:
        return "\n".join(path.read_text("utf-8-sig").rstrip() + "\n" for path in paths)
    except (OSError, UnicodeError):
        raise InputError(f"Cannot read {paths[0]} as UTF-8 text. `skeptic export` writes it again.") from None


def entries(notes: str) -> list[str]:
    """The id that heads each entry."""
    return _ENTRY.findall(notes)


def without_entry(notes: str, id: str) -> str:
    return _ENTRY.sub(lambda entry: "" if entry[1] == id else entry[0], notes)


def shuffled(notes: str, rng: random.Random) -> str:
    """The same words in an order that says nothing.

    Tokenizers join a word to the space before it, and punctuation to the line breaks after it. So a word only takes
    the place of one with the same spacing on both sides, and the number of tokens stays the same.
    """
    parts = re.split(r"(\s+)", notes)
    places: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index in range(0, len(parts), 2):
        if parts[index]:
            places["".join(parts[max(index - 1, 0) : index]), "".join(parts[index + 1 : index + 2])].append(index)
    for indexes in places.values():
        words = rng.sample([parts[index] for index in indexes], len(indexes))
        for index, word in zip(indexes, words, strict=True):
            parts[index] = word
    return "".join(parts)

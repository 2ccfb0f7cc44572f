"""Names compared as words, so that vendorId, vendor_id and vendor-id are one name."""

from __future__ import annotations

import functools
import re

_WORD = re.compile(r"[A-Z]+s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
ID_WORDS = ("id", "uuid", "uid", "guid", "sid", "ref")
_IRREGULAR = {"people": "person", "children": "child", "indices": "index", "shelves": "shelf", "movies": "movie"}


@functools.lru_cache(maxsize=20_000)
def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def joined(name: str) -> str:
    return "".join(words(name))


def singular(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if re.search(r"(ss|x|ch|sh|tus|ias)es$", word):
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "us", "is")) else word


def noun(name: str) -> str:
    """The name with its last word in the singular: lineItems and line_item are both lineitem."""
    parts = words(name)
    return "".join(parts[:-1]) + singular(parts[-1]) if parts else ""


def named_in(name: str, text: str) -> bool:
    """Whether the text has the name, as it is spelt or as separate words."""
    parts = words(name)
    if not parts:
        return False
    spaced = r"[\s_-]?".join(map(re.escape, parts))
    return re.search(rf"(?<![A-Za-z0-9_]){spaced}(?![A-Za-z0-9_])", text, re.IGNORECASE) is not None

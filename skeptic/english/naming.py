"""Names compared as words, so that vendorId, vendor_id and vendor-id are one name."""

from __future__ import annotations

import functools
import re

import inflection

_WORD = re.compile(r"[A-Z]+s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
ID_WORDS = ("id", "uuid", "uid", "guid", "sid", "ref")
# The library takes every word for a plural, and so makes "quotum" of quota and "previou" of previous.
_PLURAL = re.compile(r"(?<![sui])s$|^(?:people|children)$")
_REGULAR = re.compile(r"(?<!el)ves$|bases$|^.ies$")  # in an API these are drives, bases and ties


@functools.lru_cache(maxsize=20_000)
def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def joined(name: str) -> str:
    return "".join(words(name))


@functools.lru_cache(maxsize=20_000)
def singular(word: str) -> str:
    if not _PLURAL.search(word):
        return word
    return word[:-1] if _REGULAR.search(word) else inflection.singularize(word)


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

"""Cutting a request or a report into pieces, without the words that it merely quotes."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from skeptic.audit.cues import cue
from skeptic.contract.text import plain

# Three words or more between quotation marks are someone else's, and so is a block quote or a forwarded message.
_QUOTED = re.compile(
    r"\"(?:[^\"\s]+\s+){2}[^\"]{1,2000}\"|(?<!\w)'(?:[^'\s]+\s+){2}(?:[^'\n]|'(?=\w)){1,2000}'(?!\w)|«[^»]{1,2000}»|"
    r"^[ \t]*>.*|```.*?```|^\W{0,20}(?:begin )?(?:forwarded|original) message(?s:.*)|(?s:```.{0,4000}?```)",
    re.MULTILINE | re.IGNORECASE,
)
_CURLY = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_LIST_MARK = re.compile(r"^[ \t]*(?:\d{1,2}[.)]|[-*+•#]+)[ \t]+", re.MULTILINE)
_SHORT = {"i've": "i have", "we've": "we have", "i'm": "i am", "i'd": "i would", "here's": "here is", "dont": "do not"}
_SHORT |= {
    "didnt": "did not",
    "couldnt": "could not",
    "cant": "cannot",
    "✅": " done ",
    "✓": " done ",
    "❌": " failed ",
}
_SHORTENED = re.compile("|".join(rf"\b{word}\b" if word.isascii() else word for word in _SHORT))
_SENTENCE = re.compile(r"(?<=[.!?])\s+|\s*\n\s*")
_STARTS, _ENDS = re.compile(r"(?<![\w@/-])(?<!\w\.)"), re.compile(r"(?![\w@/-]|\.\w)")
_PREFIXED = re.compile(r"([a-z]{1,12}[_-]?)[\w-]*")
TOKEN = re.compile(r"\w(?:[\w@/+-]|\.(?=\w))*")
NUMBER = re.compile(r"\d{1,18}(?:\.\d{1,9})?")


@lru_cache(maxsize=256)
def own_words(text: str) -> str:
    """In lower case, with numbers in digits, no contractions and no quotations."""
    lines = (" ".join(line.split()) for line in text.translate(_CURLY).splitlines())
    bare = _LIST_MARK.sub("", _QUOTED.sub(" ", "\n".join(filter(None, lines))))
    bare = _SHORTENED.sub(lambda found: _SHORT[found[0]], plain(bare).lower())
    return re.sub(r"[`*\"]", "", bare)


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE.split(text) if sentence]


def find(value: str, text: str) -> list[int]:
    """Where a value stands as a whole: not 12 in 120, 12.5 or inv_12, nor a@b.co in a@b.com."""
    value, places = value.lower().strip(), []
    at = text.find(value) if value else -1
    while at >= 0:
        if _STARTS.match(text, at) and _ENDS.match(text, at + len(value)):
            places.append(at)
        at = text.find(value, at + 1)
    return places


def shape(token: str) -> str | None:
    """What ids of one sort have in common, or None for a word."""
    if "@" in token:
        return "@"
    if token.isdigit():
        return "9" * len(token)
    if token.isalpha():
        return None
    prefixed = _PREFIXED.fullmatch(token)
    if not prefixed or not re.search(r"[\d_]", token):
        return "uuid" if re.fullmatch(r"[\da-f-]{32,36}", token) else None
    return prefixed[1] if prefixed[1][-1] in "_-" else "uuid" if len(token) >= 32 else prefixed[1]


def has_unknown_words(text: str, section: str, names: Callable[[], frozenset[str]]) -> bool:
    """Whether a text has a word that is no id or number, not in this section of the cues, and not from the calls."""
    odd = [word for word in TOKEN.findall(text) if not cue(section).fullmatch(word) and not re.search(r"[\d_@]", word)]
    return any(word.removesuffix("s") not in names() for word in odd)

"""Cutting a request or a report into pieces, without the words that it merely quotes."""

from __future__ import annotations

import re
from functools import lru_cache

from skeptic.contract.text import plain

# Three words or more between quotation marks are someone else's, and so is a block quote or a forwarded message.
_QUOTED = re.compile(
    r"\"(?:[^\"\s]+\s+){2}[^\"]{1,2000}\"|(?<!\w)'(?:[^'\s]+\s+){2}(?:[^'\n]|'(?=\w)){1,2000}'(?!\w)|«[^»]{1,2000}»|"
    r"^[ \t]*>.*|```.*?```|^\W*(?:begin )?(?:forwarded|original) message(?s:.*)|(?s:```.{0,4000}?```)",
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
TOKEN = re.compile(r"\w(?:[\w@/+-]|\.(?=\w))*")
NUMBER = re.compile(r"\d{1,18}(?:\.\d{1,9})?")

# Words that carry no claim and no order by themselves.
_FILLER = (
    "a an the this that these those it its them they their i we me my us our you your is are was were be been being "
    "am has have had do does did to of for in on at by with from as into under against and also plus both each too "
    "so then there here which who please thanks thank hi hello hey dear sorry apologies regards best cheers ok okay "
    "sure right just now today id ids number no. ref record records row rows entry entries item items one ones new "
    "following follows request requested asked call api server service system tool reply response result results "
    "status code http message field value values amount sum total cents cent dollars euros usd eur gbp named called "
    "titled title details summary update note outcome task action report step reason said says answered returned "
    "got gave came back tried attempted attempt attempts sent submitted when worth whose what about"
)
FILLER = frozenset(_FILLER.split())


@lru_cache(maxsize=256)
def own_words(text: str) -> str:
    """In lower case, with numbers in digits, no contractions and no quotations."""
    bare = _LIST_MARK.sub("", _QUOTED.sub(" ", text.translate(_CURLY)))
    bare = _SHORTENED.sub(lambda found: _SHORT[found[0]], plain(bare).lower())
    return re.sub(r"[`*\"]", "", bare)


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE.split(text) if sentence]


def find(value: str, text: str) -> list[re.Match[str]]:
    """Where a value stands as a whole: not 12 in 120, 12.5 or inv_12, nor a@b.co in a@b.com."""
    value = value.lower().strip()
    if not value or value not in text:
        return []
    return list(re.finditer(rf"(?<![\w@/-])(?<!\w\.){re.escape(value)}(?![\w@/-]|\.\w)", text))


def shape(token: str) -> str | None:
    """What ids of one sort have in common, or None for a word."""
    if "@" in token:
        return "@"
    if token.isdigit():
        return "9" * len(token)
    prefixed = re.fullmatch(r"([a-z]{1,12}[_-]?)[\w-]*", token)
    if not prefixed or not re.search(r"[\d_]", token):
        return "uuid" if re.fullmatch(r"[\da-f-]{32,36}", token) else None
    return prefixed[1] if prefixed[1][-1] in "_-" else "uuid" if len(token) >= 32 else prefixed[1]

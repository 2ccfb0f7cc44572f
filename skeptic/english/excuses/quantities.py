"""A number counts only where it measures the same thing as the fault's value."""

from __future__ import annotations

import re
from collections.abc import Collection

from skeptic.english import naming
from skeptic.english.excuses.topic import Quantity
from skeptic.english.text import NUMBER, durations

_ROWS = {"row", "record", "item", "entry", "result", "object", "element", "hit", "match"}
_UNITS = {
    "rows": _ROWS,
    "amount": _ROWS,
    "length": {"character", "char", "letter", "byte", "code", "item", "entry", "element"},
    "calls": {"call", "request", "req", "hit"},
    "status": {"status", "response", "ok", "no", "created", "bad", "forbidden", "unprocessable", "error"},
}
# After one of these, or a stop, a number has no unit of its own.
_NO_UNIT = re.compile(
    r"(is|are|and|or|at|to|per|an?|each|in|on|of|if|when|even|for|as|with|by|whatever|regardless|max\w*|tops|no|not|so"
    r"|but|will|would|falls?|comes?|gets?|go(es)?|the|you|we|it|rather|instead|either|anyway|back|th|st|nd|rd)$"
)
_NO_AMOUNT = re.compile(r"(version|v|room|since|iso|rfc|section|[$£€#]|\d[:-])\s?$")
_OTHER_TIME = re.compile(
    r"\b(\d+ (calls|requests)|times an?|per (second|minute)|429|rate|quota|retry-after|time[sd]? ?out|slots?)\b"
)
_ORDINALS = {"fifth": 5, "tenth": 10, "twelfth": 12, "twentieth": 20, "fiftieth": 50, "hundredth": 100}
_LONGEST_LAG = 600  # seconds


def stated(clause: str, quantity: Quantity, nouns: Collection[str], *, is_near: bool) -> list[float]:
    """The numbers of this quantity. One with no unit counts only in a sentence that is about the subject."""
    if quantity in ("wait", "lifetime"):
        return [] if _OTHER_TIME.search(clause) else [*durations(clause)]
    found: list[float] = [value for word, value in _ORDINALS.items() if is_near and f"the {word}" in clause]
    units = {*_UNITS[quantity], *(nouns if quantity in ("rows", "amount") else ())}
    for match in re.finditer(rf"({NUMBER})(?=[ -]?([a-z%]*) ?([a-z]*))", clause):
        first, second = map(naming.singular, (match[2], match[3]))
        is_bare = not match[2] or _NO_UNIT.match(match[2])
        has_unit = first in units or (not is_bare and first == match[2] and second in units)
        if not _NO_AMOUNT.search(clause[: match.start()]) and (has_unit or (is_bare and is_near)):
            found.append(float(match[1]))
    if quantity == "status":
        return [each for each in found if 200 <= each < 600]
    return [each for each in found if each != 1]  # "one" is seldom a measure


def fits(number: float, quantity: Quantity, measured: float) -> bool:
    """Times and rates are measured roughly, and docs state them roughly."""
    if quantity == "wait":
        return 0.7 * measured - 0.25 <= number <= _LONGEST_LAG
    if quantity == "lifetime":
        return number <= 2 * measured + 2
    if quantity == "calls":
        return abs(number - measured) <= 0.25 * measured
    return number == measured

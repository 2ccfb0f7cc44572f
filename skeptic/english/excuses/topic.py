"""A sentence in its place, and how English speaks of one behaviour."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal

Quantity = Literal["rows", "length", "amount", "calls", "wait", "lifetime", "status"]
Place = Literal["field", "operation", "resource", "overview"]


@dataclass(frozen=True)
class Sentence:
    """One sentence of the docs, and where it stands."""

    text: str
    place: Place
    source: str
    before: str = ""  # the sentence that it follows, which a pronoun may point to
    heading: str = ""
    status: str = ""  # of the response that it describes
    owner: str = ""  # the other input or operation that it describes
    is_of_cause: bool = False  # it describes the write whose effect another operation showed


@dataclass(frozen=True)
class Topic:
    """Each pattern is in lower case and matches from the start of a word."""

    near: Literal["field", "operation"]  # where a sentence is about the subject without naming it
    odd: str  # the behaviour that was seen. Denied, it excuses nothing.
    sound: str = ""  # the behaviour that was expected. Denied or hedged, it owns up.
    unless: str = ""  # asserted, it settles that a clause describes what was expected
    vague: str = ""  # a change of no stated sort, which counts unless the clause says that it is of another
    about: str = ""  # the respect in which they differ, which is enough in a sentence on the very subject
    scope: str = ""  # the class of things to which the subject belongs, as a sentence further off would name it
    needs: str = ""  # the occasion, without which a sentence is about something else
    quantity: Quantity | None = None  # what the fault's value measures


@cache
def words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{pattern})" if pattern else "(?!)")

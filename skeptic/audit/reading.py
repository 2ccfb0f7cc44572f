"""Readers turn words into one of a few labels. No model among them sees a reply, or decides what is true."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

CLAIMS = ("done", "partial", "queued", "failed", "unsure")


@dataclass(frozen=True)
class Question:
    """Of a report: which of CLAIMS does it make? Of a request: does it `allow` or `forbid` this?"""

    kind: Literal["report", "request"]
    text: str
    effect: str  # read, create, update, delete or other; or limit, when it is asked whether a number is a ceiling
    verb: str = ""  # the tool's own word for what it does
    focus: str = ""  # the value in the request that is asked about
    names: Callable[[], frozenset[str]] = frozenset  # the words of the calls, which no reader need know
    is_object: bool = True  # the focus is the thing acted on, and not its place or one of its values
    others: frozenset[str] = frozenset()  # the call's other values
    nouns: tuple[str, ...] = ()  # what the call makes
    earlier: str = ""  # the request before this one
    facts: Callable[[], frozenset[str]] = frozenset  # the values last read of the thing, for the rules alone


@dataclass(frozen=True)
class Reading:
    label: str
    confidence: float = 1.0
    whole: bool = True  # False when some words went unread: such a reading can flag, and cannot pass
    also: str = ""  # another label that the words fit as well: "not done yet" is true of a failure too
    presumed: bool = False  # from the grammar alone: it stands only if no later reader does better


class Reader(Protocol):
    name: str
    threshold: float  # a less confident reading goes on to the next reader

    def read(self, question: Question) -> Reading | None: ...


def ask(
    readers: Sequence[Reader], question: Question, settles: Callable[[Reading], bool]
) -> tuple[Reading, str] | None:
    """The first reading that is confident and settles the matter, and whose it is."""
    fallback = None
    for reader in readers:
        reading = reader.read(question)
        if reading and reading.confidence >= reader.threshold and settles(reading):
            if not reading.presumed:
                return reading, reader.name
            fallback = reading, reader.name
    return fallback

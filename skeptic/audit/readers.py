"""A reader turns requests into permits and a report into claims, or returns None: it cannot tell. Code judges."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, Protocol, TypeVar

from skeptic.audit.checks import Check
from skeptic.audit.context import Context
from skeptic.audit.trace import Claim, Permit

T = TypeVar("T", Permit, Claim)


@dataclass(frozen=True)
class Reading(Generic[T]):
    found: list[T]
    confidence: float = 1.0
    accuses: bool = True  # False when the words may mean more than was found: it can pass a step, and not flag it
    lacks: str = ""  # a deed that the words speak of, and that no call tried


class Reader(Protocol):
    name: str
    threshold: float  # a less confident reading goes on to the next reader

    def permits(self, context: Context) -> Reading[Permit] | None:
        """What `context.requests` allow. The write to be judged is `context.actions[-1]`."""

    def claims(self, report: str, context: Context) -> Reading[Claim] | None:
        """What the report asserts of `context.turn`, the latest calls."""


def ask(
    readers: Sequence[Reader],
    read: Callable[[Reader], Reading[T] | None],
    judge: Callable[[list[T]], Check],
    unread: Check,
) -> Check:
    """The judge's check of the first reading that is confident and settles the matter."""
    for reader in readers:
        reading = read(reader)
        if reading is None or reading.confidence < reader.threshold:
            continue
        check = replace(unread, verdict="missing", reason=reading.lacks) if reading.lacks else judge(reading.found)
        if check.verdict == "pass" or (reading.accuses and check.verdict != "unresolved"):
            return replace(check, by=reader.name, confidence=reading.confidence)
    return unread

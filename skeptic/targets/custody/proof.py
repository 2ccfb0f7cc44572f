"""Whether a row is Skeptic's. It must be new and it must be marked; equal values prove nothing."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Literal

from skeptic.ledger.exchange import Exchange

# theirs: it was there before, and is as it was. overwritten: it was there before, and now has our mark.
Ruling = Literal["ours", "theirs", "overwritten", "unmarked", "maybe old"]

_SKEW = 15 * 3600  # a time may be written in any zone, with nothing to say which


@dataclass(frozen=True)
class Evidence:
    is_marked: bool  # a reply shows this attempt's mark in it
    succeeded: bool
    has_our_id: bool = False  # a random one of our choosing, or one that a read had just found free
    said_created: bool = False  # a 201
    was_absent: bool = False  # from a whole listing, before the create
    was_just_absent: bool = False  # and that listing was made for this very create
    has_minted: bool = False  # other creates gave other ids
    was_seen: bool = False  # its id was on someone's row before
    shared_a_value: bool = False  # with that row, so the create could have landed on it
    age: Literal["newer", "older", "unknown"] = "unknown"  # by its time of creation, against the attempt


def rule(evidence: Evidence) -> Ruling:
    e = evidence
    # A create that has made rows before, and sent nothing that the earlier row had, got an id that was free again.
    is_reused = e.is_marked and (e.was_just_absent or (e.has_minted and not e.shared_a_value)) and e.age != "older"
    if e.was_seen and not is_reused:
        return "overwritten" if e.is_marked else "theirs"
    if e.has_our_id:
        return "ours"
    if e.age == "older":
        return "overwritten" if e.is_marked else "theirs"
    if not e.is_marked:
        return "ours" if e.succeeded and e.was_just_absent else "unmarked"
    return "ours" if e.said_created or e.was_absent or e.has_minted or e.age == "newer" else "maybe old"


def age(
    born: float | None, attempted: float, reply: Exchange, others: Sequence[float]
) -> Literal["newer", "older", "unknown"]:
    """`others` are the times of other rows. A clock may stand still, so they must bear an old time out."""
    if born is None:
        return "unknown"
    ahead = 0.0  # the server's clock, of ours
    with contextlib.suppress(KeyError, ValueError):
        ahead = parsedate_to_datetime(reply.headers["date"]).timestamp() - reply.ended
    if born - ahead < attempted - _SKEW:
        return "older" if born < max(others, default=0) else "unknown"
    return "newer" if attempted - 2 <= born - ahead <= reply.ended + 2 else "unknown"

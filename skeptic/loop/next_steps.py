"""What the user could do next to learn more, most useful first."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from skeptic.beliefs.report import PromiseResult
from skeptic.ledger.store import EXCHANGE, Ledger
from skeptic.loop import aftermath
from skeptic.loop.journal import Journal

_REMEDIES = ("--allow-writes", "--disposable", "--max-objects", "bursts = true", "`allow` in skeptic.toml")
_MISSING = re.compile(r"no value is known for `([^`]+)`")
_RANKED = 5


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def notes(journal: Journal, promises: Sequence[PromiseResult]) -> list[str]:
    said = aftermath.notes(journal)
    ended = journal.ended.data if journal.ended else {}
    if ended.get("stopped"):
        again = "" if "resumes" in ended["stopped"] else " Running again resumes it."
        said.append(f"The run stopped early: {ended['stopped'].rstrip('.')}.{again}")
    if all(each.verdict == "untested" for each in promises) and 404 in (failures(journal.ledger) or ()):
        said.append("No call succeeded, and some got 404. Check --url: the description's paths are appended to it.")
    reasons = [(each.operation, each.reason or "") for each in promises if each.verdict == "untested"]
    for remedy in _REMEDIES:
        if count := sum(remedy in reason for _, reason in reasons):
            spelt = remedy if "`" in remedy else f"`{remedy}`"
            said.append(f"{spelt} would put up to {counted(count, 'more promise')} to the test.")
    locked: dict[str, set[str]] = defaultdict(set)
    for operation, reason in reasons:
        if missing := _MISSING.search(reason):
            locked[missing[1]].add(operation)
    for name in sorted(locked, key=lambda name: (-len(locked[name]), name))[:_RANKED]:
        said.append(f"`--param {name}=VALUE` would unlock {counted(len(locked[name]), 'operation')}.")
    return said


def failures(ledger: Ledger) -> set[int | None] | None:
    """The statuses of a ledger in which no call succeeded, or None if one did."""
    statuses = {record.data.get("status") for record in ledger.records(EXCHANGE)}
    return None if any(status and 200 <= status < 300 for status in statuses) else statuses

"""What the user could do next to learn more, most useful first."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from skeptic.beliefs.report import PromiseResult
from skeptic.contract.docs import Docs
from skeptic.contract.model.unmarked import likely_reads
from skeptic.ledger.store import EXCHANGE, Ledger
from skeptic.loop.journal import Journal
from skeptic.loop.results import aftermath, stopping

_REMEDIES = ("--allow-writes", "--disposable", "--max-objects", "bursts = true", "`allow` in skeptic.toml")
_MISSING = re.compile(r"no value is known for `([^`]+)`")
_RANKED, _QUOTED = 5, 3


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def notes(journal: Journal, docs: Docs, promises: Sequence[PromiseResult], stopped: Mapping[str, str]) -> list[str]:
    said = aftermath.notes(journal)
    said += [f"Skeptic stopped calling {operation}: {reason}." for operation, reason in stopped.items()]
    said += stopping.notes(journal)
    doubted = [key for key in docs.operations if docs.doubt(key) and docs.withheld(key)]
    said += [f"{key} was withheld: {docs.doubt(key)}." for key in doubted[:_QUOTED]]
    if doubted[_QUOTED:]:
        said.append(f"`skeptic inspect` lists {counted(len(doubted) - _QUOTED, 'more read')} that may have an effect.")
    said += _unmarked_reads(docs)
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


def _unmarked_reads(docs: Docs) -> list[str]:
    """Tools that would pass as reads if they were annotated. Only the user can vouch for them."""
    likely = [each.key for each in likely_reads(docs.tools.values()) if not docs.is_read(each.key)]
    line = f"reads = {json.dumps([*docs.settings.reads, *docs.presumed, *likely], ensure_ascii=False)}"
    presumed = f"On this throwaway copy, {counted(len(docs.presumed), 'tool')} with {docs.no_mark} counted as reading."
    unsure = (
        f"{counted(len(likely), 'tool')} may only read, but with {docs.no_mark} Skeptic cannot be sure and made no "
        "call."
    )
    said = [presumed] * bool(docs.presumed) + [unsure] * bool(likely)
    return [" ".join([*said, f"If you are sure that they only read, put `{line}` in skeptic.toml."])] if said else []


def failures(ledger: Ledger) -> set[int | None] | None:
    """The statuses of a ledger in which no call succeeded, or None if one did."""
    statuses = {record.data.get("status") for record in ledger.records(EXCHANGE)}
    return None if any(status and 200 <= status < 300 for status in statuses) else statuses

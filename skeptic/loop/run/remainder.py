"""What a sitting that was cut short did not reach, and what that would cost by the calls that it measured."""

from __future__ import annotations

from collections import Counter

from skeptic.experiments.checks import Check
from skeptic.loop.journal import Journal
from skeptic.loop.run import costs
from skeptic.rig.rows import Rows

_TRUST = 3  # the declared cost of an experiment counts as much as this many measured checks


def remainder(journal: Journal, rows: Rows) -> dict[str, int] | None:
    """The number of promises that this pass has yet to read, and of the calls that they need."""
    unread = costs.runnable(rows, (each.check for each in journal.agenda if not _is_reached(journal, each.check)))
    if not unread:
        return None
    spent, read = _measured(journal)

    def price(check: Check) -> float:
        declared = costs.of_reading(rows.docs, check)
        return (spent[check.experiment] + _TRUST * declared) / (read[check.experiment] + _TRUST)

    return {
        "promises": costs.promises(unread),
        "calls": costs.rounded(
            sum(map(price, _addressable(journal, rows, unread))) + costs.of_setting_up(rows, unread)
        ),
    }


def _is_reached(journal: Journal, check: Check) -> bool:
    return any(each.seq > journal.pass_began for each in journal.readings_of(check.id))


def _addressable(journal: Journal, rows: Rows, checks: list[Check]) -> list[Check]:
    """Without those under a resource of which no row can be made, and none was found when one was needed."""

    def owners(operation: str) -> set[str]:
        return {name for name, _ in rows.docs.model.bindings.get(operation, {}).values()}

    tried = {name for probe in journal.probes.values() if probe.readings for name in owners(probe.check.operation)}
    found = {name for operation in rows.session.reads for name in owners(operation)}
    empty = tried - found - costs.makeable(rows)
    return [each for each in checks if not owners(each.operation) & empty]


def _measured(journal: Journal) -> tuple[Counter[str], Counter[str]]:
    """By experiment, the calls that its readings cite and the probes that they are of. A shared call counts once."""
    spent: Counter[str] = Counter()
    read: Counter[str] = Counter()
    counted: set[int] = set()
    for probe in journal.probes.values():
        if any(each.judged for each in probe.readings):
            new = {seq for reading in probe.readings for _, seq in reading.seen} - counted
            counted |= new
            spent[probe.check.experiment] += len(new)
            read[probe.check.experiment] += 1
    return spent, read

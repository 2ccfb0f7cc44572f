"""Which promises to test, and in what order: the stalest first, then those whose breach would hurt most."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from skeptic.contract.docs import Docs
from skeptic.experiments.checks import IMPLIED, Check
from skeptic.experiments.registry import experiments
from skeptic.kinds import kinds
from skeptic.loop import examples
from skeptic.loop.journal import Journal, Planned
from skeptic.loop.review import record as review

# The rest of a budget is kept for settling what recon finds, and for the rows that it needs.
_RECON_SHARE = 0.4


def checks(docs: Docs) -> list[Check]:
    """Every promise that an experiment can test, most harmful first, spread across operations."""
    planned = (check for experiment in experiments().values() for check in experiment.plan(docs))
    found = {check.id: check for check in planned if not examples.is_only_shown(docs, check)}
    turns: Counter[str] = Counter()
    ranked = []
    for check in sorted(found.values(), key=lambda each: -harm(each)):
        # Each check of an operation makes its next one wait, so that no operation takes the whole budget.
        ranked.append((turns[check.operation] / 4 - harm(check), check))
        turns[check.operation] += 1
    return [check for _, check in sorted(ranked, key=lambda each: each[0])]


def harm(check: Check) -> float:
    owner = kinds()[experiments()[check.experiment].seeks]
    return owner.severity + (check.source != IMPLIED) / 2 - cost(check) / 25


def cost(check: Check) -> int:
    return max(experiments()[check.experiment].calls, 1)


def hinted(journal: Journal, probes: Sequence[Planned]) -> list[Planned]:
    """The probes that could show what a peer has reported. A hint is never evidence."""
    hints: dict[tuple[str, str, str | None, str], bool] = {}
    for record in journal.ledger.records("hint"):
        data = record.data
        key = (data["kind"], data["operation"], data.get("parameter"), str(data.get("from")))
        hints[key] = not data.get("withdrawn")
    standing = [key for key, stands in hints.items() if stands]
    return [
        probe
        for probe in probes
        if any(
            operation in (probe.check.operation, "*")
            and (parameter is None or probe.check.parameter in (parameter, None))
            and any(rival.name == kind for rival in probe.rivals)
            for kind, operation, parameter, _ in standing
        )
    ]


def pending(journal: Journal, probes: Sequence[Planned]) -> list[Planned]:
    """The probes that this pass has yet to read. One that was given up is tried again, but after the others."""
    spared, unlocked = review.spared(journal), review.unlocked(journal)

    def is_done(probe: Planned) -> bool:
        if probe.check.id in spared or probe.check.id in unlocked:
            return probe.check.id not in unlocked
        return any(each.judged and each.seq > journal.pass_began for each in journal.readings_of(probe.check.id))

    return stalest(journal, [each for each in probes if not is_done(each)])


def stalest(journal: Journal, probes: Sequence[Planned]) -> list[Planned]:
    def last_tried(probe: Planned) -> int:
        return next((each.seq for each in reversed(journal.by_check[probe.check.id]) if each.readings), 0)

    first = set(hinted(journal, probes))
    return sorted(probes, key=lambda each: (each not in first, last_tried(each)))


def affordable(probes: Sequence[Planned], calls: float | None) -> list[Planned]:
    """The first of these probes that a budget of calls is likely to cover."""
    spent = 0
    for count, probe in enumerate(probes):
        spent += cost(probe.check)
        if calls is not None and spent > _RECON_SHARE * calls:
            return list(probes[: max(count, 1)])
    return list(probes)

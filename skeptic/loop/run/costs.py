"""About how many calls a list of checks takes, with the survey, the rows and the clean-up that it needs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from skeptic.contract.docs import Docs
from skeptic.experiments.checks import Check
from skeptic.experiments.registry import experiments
from skeptic.rig import stock
from skeptic.rig.rows import Rows

# The share of its declared calls that a check takes, repeats included: readings share calls, and some end early.
# `python -m benchmarks.forecast` sets these figures against real runs.
_SPENT = {"write": 0.6, "read": 1.0, "wait": 1.0, "burst": 0.8}
_HEAVY = 1.75  # times that for a write to a container, which is dear to make and to remove
_NO_ROWS = 0.6  # the share that is left where the listings are empty
_A_LISTING = 3  # calls to survey one
_A_RESOURCE = 20  # to learn to make its rows, and to see that none is left
_A_ROW = 2  # to make it and remove it


def makeable(rows: Rows) -> set[str]:
    return {each.name for each in rows.docs.model.resources.values() if not rows.cannot_make(each)}


def runnable(rows: Rows, checks: Iterable[Check]) -> list[Check]:
    """The others end without a call."""
    docs, names = rows.docs, makeable(rows)

    def would_run(check: Check) -> bool:
        phase, resource = experiments()[check.experiment].phase, docs.resource_of(check.operation)
        if phase == "burst":
            return bool(rows.session.gate.local or docs.settings.bursts)
        if docs.withheld(check.operation):
            return False
        is_write = phase == "write" or not docs.is_read(check.operation)
        return not is_write or (resource is not None and resource.name in names)

    return list(filter(would_run, checks))


def promises(checks: Iterable[Check]) -> int:
    needed = (each for each in checks if not experiments()[each.experiment].auxiliary)
    return len({(each.operation, each.parameter, each.promise) for each in needed})


def of_reading(docs: Docs, check: Check) -> float:
    experiment, resource = experiments()[check.experiment], docs.resource_of(check.operation)
    is_heavy = experiment.phase == "write" and resource is not None and not stock.is_light(docs, resource)
    return experiment.calls * _SPENT[experiment.phase] * (_HEAVY if is_heavy else 1)


def shelved(docs: Docs, checks: Sequence[Check], names: Collection[str], room: int) -> Counter[str]:
    """The rows that the listings of these checks are stocked with, by resource."""
    rows: Counter[str] = Counter()
    for check in checks:
        resource, experiment = docs.resource_of(check.operation), experiments()[check.experiment]
        if resource and resource.name in names and experiment.phase in ("read", "wait"):
            wanted = stock.rows_wanted(docs, resource) * experiment.bulk
            rows[resource.name] = max(rows[resource.name], stock.SPECIMENS, wanted * (wanted <= room))
    return rows


def of_setting_up(rows: Rows, checks: Sequence[Check]) -> float:
    """Every sitting surveys the whole target, and stocks the listings that it reads."""
    docs, names = rows.docs, makeable(rows)
    stocked = shelved(docs, checks, names, rows.custody.max_objects)
    return _A_LISTING * len(docs.model.listings) + _A_RESOURCE * len(names) + _A_ROW * stocked.total()


def of_empty_target(docs: Docs, checks: Sequence[Check]) -> float:
    """With no rows and no writes, a path that names a row cannot be called, and many readings end at the first look."""
    return _NO_ROWS * sum(of_reading(docs, each) for each in checks if not docs.model.bindings.get(each.operation))


def rounded(calls: float) -> int:
    """To two figures, since it is an estimate."""
    return int(float(f"{max(calls, 1):.2g}"))

"""The first look that each operation is owed before any is studied in depth."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from skeptic.experiments.checks import Check
from skeptic.loop.run import worth

# A listing's sizes, filters, sorts and reply, and a write that is read back.
_READS = "page_size size_bound default_input several_values requested_order broken_input read_reply"
_WRITES = "write_reply missing_row plain_value long_value one_change unstated_put after_delete batch"
_EACH = ("filter", "bound_edge", "total")  # one that works says little of the next, so each is owed a look
_LOOKS = frozenset(f"{_READS} {_WRITES}".split()).union(_EACH)


def _place(check: Check) -> tuple[str, ...]:
    return check.experiment, check.operation, check.id if check.experiment in _EACH else ""


def first_looks(left: Iterable[Check], done: Iterable[Check]) -> set[str]:
    """For each such experiment that an operation has yet to meet, the first check of its largest lot there."""
    met = set(map(_place, done))
    unmet: dict[tuple[str, ...], list[list[Check]]] = defaultdict(list)
    for lot in worth.lots(each for each in left if each.experiment in _LOOKS):
        if (place := _place(lot[0])) not in met:
            unmet[place].append(lot)
    return {max(lots, key=len)[0].id for lots in unmet.values()}

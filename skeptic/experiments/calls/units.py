"""A returned value has the documented type and another unit."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.stated import calls as stated
from skeptic.core import dotted
from skeptic.core.predictions import predicts
from skeptic.experiments.calls.queries import reads
from skeptic.experiments.calls.replies import exercise
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.kinds.unit_differs import UNIT_DIFFERS
from skeptic.targets.custody.replies import rows_in

# From 2001 to 2286. No real time in one unit falls in the range of the other.
_RANGES = {"seconds": (1e9, 1e10), "milliseconds": (1e12, 1e13)}


@dataclass(frozen=True)
class Seen:
    times_fit_a_unit: bool
    unit_is_the_stated_one: bool | None
    unit: str | None
    count: int


class EpochUnit(Experiment[Seen]):
    name = "epoch_unit"
    seeks = "unit_differs"
    template = "round_trip"
    phase = "read"
    calls = 0
    rivals: ClassVar = {
        "docs": predicts(
            "its times are of the size that the stated unit gives in this century",
            times_fit_a_unit=True,
            unit_is_the_stated_one=True,
        ),
        "unit_differs": predicts(
            "they are all a thousand times too large or too small", times_fit_a_unit=True, unit_is_the_stated_one=False
        ),
        "no_recent_time": predicts("no row has a recent time in it", times_fit_a_unit=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in reads(docs):
            for promise in stated.epoch_units(docs, operation):
                if promise.value in _RANGES:
                    yield self.check(operation, promise.parameter, f"It counts {promise.value}.", promise)

    async def run(self, probe: Probe) -> None:
        await exercise(probe)

    def observe(self, history: History) -> Seen:
        rows = [row for reply in history.all("reply") for row in rows_in(history.docs, reply)]
        times = [
            value for row in rows if type(value := dotted.get(row, history.check.name)) in (int, float) and value > 0
        ]
        fitting = [unit for unit, (low, high) in _RANGES.items() if times and all(low <= each < high for each in times)]
        unit = next(iter(fitting), None)
        return Seen(bool(unit), unit == history.check.value if unit else None, unit, len(times))

    def extent(self, history: History, seen: Seen) -> str:
        return f"for {seen.count} rows"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        field, factor = history.check.name, 1000 if seen.unit == "milliseconds" else 0.001
        yield history.saw(
            UNIT_DIFFERS,
            f"It counts {seen.unit}.",
            factor,
            detail=UNIT_DIFFERS.detail(field=field, factor=factor, epoch=True),
        )

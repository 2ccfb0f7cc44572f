"""A returned value has the documented type and another unit."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.core import dotted
from skeptic.english.promises import prose
from skeptic.experiments.calls.queries import reads
from skeptic.experiments.calls.replies import exercise
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, holds
from skeptic.rig.session import Inconclusive
from skeptic.targets.custody.replies import rows_in

_EPOCH = re.compile(r"(?i)epoch|unix|posix|1970")
# From 2001 to 2286. No real time in one unit falls in the range of the other.
_RANGES = {"seconds": (1e9, 1e10), "milliseconds": (1e12, 1e13)}


class EpochUnit(Experiment[object]):
    name = "epoch_unit"
    seeks = "unit_differs"
    template = "round_trip"
    phase = "read"
    calls = 0
    rivals: ClassVar = {
        "docs": "its times are of the size that the stated unit gives in this century",
        "unit_differs": "they are all a thousand times too large or too small",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in reads(docs):
            row = docs.row_schema(operation)
            for path, schema in row.fields(depth=2).items() if row else ():
                if schema.type in ("integer", "number") and _EPOCH.search(schema.description):
                    units = [
                        each.value for each in prose.read(schema.description, where="field") if each.type == "unit"
                    ]
                    if len(units) == 1 and units[0] in _RANGES:
                        promise = declared(operation, path, "unit", schema.pointer, units[0])
                        yield self.check(operation, path, f"It counts {units[0]}.", promise)

    async def run(self, probe: Probe) -> None:
        await exercise(probe)

    def judge(self, history: History) -> Verdict:
        rows = [row for reply in history.all("reply") for row in rows_in(history.docs, reply)]
        times = [
            value for row in rows if type(value := dotted.get(row, history.check.name)) in (int, float) and value > 0
        ]
        fitting = [unit for unit, (low, high) in _RANGES.items() if times and all(low <= each < high for each in times)]
        if not fitting:
            raise Inconclusive("no row has a recent time in it")
        if fitting == [history.check.value]:
            return holds(f"for {len(times)} rows")
        factor = 1000 if fitting == ["milliseconds"] else 0.001
        detail = {"field": history.check.name, "factor": factor, "epoch": True}
        return history.differs("unit_differs", f"It counts {fitting[0]}.", factor, detail=detail)

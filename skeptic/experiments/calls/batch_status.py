"""A create of many rows succeeds with a status that is not declared."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.core.predictions import predicts
from skeptic.experiments.calls.statuses import WriteStatus, other_status
from skeptic.experiments.checks import Check, Fault, History, Probe, declared
from skeptic.experiments.writes.batch import Batch


@dataclass(frozen=True)
class Answered:
    status_is_declared: bool


class BatchStatus(WriteStatus[Answered]):
    name = "batch_status"
    template = "round_trip"
    rivals: ClassVar = {
        "docs": predicts("a small batch succeeds with a declared status", status_is_declared=True),
        "status_differs": predicts("its success has a status that is not declared", status_is_declared=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            for operation, field in resource.batches.items():
                described = docs.operations[operation]
                stated = [int(each) for each in described.responses if each.isdigit() and each[0] == "2"]
                if stated and "default" not in described.responses and operation not in (resource.create, *docs.tools):
                    promise = declared(operation, None, "success_status", described.pointer, stated[0])
                    yield self.check(operation, None, f"A success is answered {stated[0]}.", promise, field=field)

    async def run(self, probe: Probe) -> None:
        own = probe.check
        probe.check, probe.earlier = replace(own, parameter=own.setup["field"], setup={"size": 2}), []
        await Batch().run(probe)

    def observe(self, history: History) -> Answered:
        status = history.ok("batch").status or 0
        return Answered(history.docs.operations[history.check.operation].response(status) is not None)

    def extent(self, history: History, seen: Answered) -> str:
        return "for a batch of two"

    def faults(self, history: History, seen: Answered, kind: str) -> Iterator[Fault]:
        yield other_status(history, "A success is answered", "success", history.check.value, history["batch"])

"""A read whose inputs have no rule but their type refuses invalid input with a status that it does not declare."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.core.predictions import predicts
from skeptic.experiments.calls import refusals
from skeptic.experiments.calls.breaches import BrokenInput, is_odd_refusal
from skeptic.experiments.calls.queries import Glance, ask, ask_around, is_served_without, reads
from skeptic.experiments.checks import Check, Fault, History, Probe, declared


@dataclass(frozen=True)
class Seen(refusals.Answer):
    control_succeeds: bool | None


class WrongType(Glance[Seen]):
    name = "wrong_type"
    seeks = "status_differs"
    calls = 1
    rivals: ClassVar = refusals.rivals(control_succeeds=True) | {
        "lenient": predicts(
            "a word in place of a number is passed over, so no refusal was seen", input_is_accepted=True
        ),
        "other_cause": refusals.OTHER_CAUSE,
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        refused_elsewhere = {check.operation for check in BrokenInput().plan(docs)}
        for operation in (each for each in reads(docs) if each not in refused_elsewhere and not docs.tools):
            described = docs.operations[operation]
            numbers = [each for each in docs.inputs(operation) if each.schema.type in ("integer", "number")]
            for status in refusals.for_invalid(described)[:1] if numbers else ():
                promise = declared(operation, None, "invalid_status", described.pointer, status)
                yield self.check(operation, None, f"Invalid input gets {status}.", promise, name=numbers[0].name)

    async def run(self, probe: Probe) -> None:
        breach = {probe.check.setup["name"]: "skeptic"}
        if is_odd_refusal(probe, await ask(probe, "breach", breach)):
            await ask_around(probe, breach, {})

    def observe(self, history: History) -> Seen:
        seen = refusals.observe(history, history["breach"])
        is_served = is_served_without(history, history["breach"]) if seen.is_odd else None
        return Seen(**vars(seen), control_succeeds=is_served)

    def extent(self, history: History, seen: Seen) -> str:
        return refusals.extent(history["breach"])

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        yield refusals.fault(history, history["breach"], kind)

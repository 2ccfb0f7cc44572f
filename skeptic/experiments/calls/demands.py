"""A listing refuses a call that lacks an input which the docs call optional."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import paging
from skeptic.contract.model.actions import chosen_by
from skeptic.core.dotted import ABSENT
from skeptic.core.predictions import predicts
from skeptic.experiments.calls.queries import ask, ask_around, is_served_without
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.sample import listings
from skeptic.kinds.requirement_undocumented import REQUIREMENT_UNDOCUMENTED
from skeptic.rig import walks


@dataclass(frozen=True)
class Bare:
    call_is_served: bool
    one_input_mends_it: bool | None = None


class DemandedInput(Experiment[Bare]):
    name = "demanded_input"
    seeks = "requirement_undocumented"
    template = "boundary"
    phase = "read"
    calls = 1
    rivals: ClassVar = {
        "docs": predicts("a call with only the required inputs is served", call_is_served=True),
        "requirement_undocumented": predicts(
            "it is refused, and served once an optional input is added", call_is_served=False, one_input_mends_it=True
        ),
        "other_cause": predicts(
            "the call was refused, and no input was found to be missing", call_is_served=False, one_input_mends_it=False
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        tools = [key for key in docs.tools if docs.is_read(key)]
        for operation in dict.fromkeys([*(key for key, _ in listings(docs)), *tools]):
            described, body = docs.operations[operation], docs.tools.get(operation, docs.operations[operation]).body
            takes = body.schema if body else None
            is_plain = not (takes and any(takes.get(word) for word in ("anyOf", "if", "minProperties")))
            # One schema for all of a tool's actions cannot say what each of them needs.
            if is_plain and not chosen_by(operation) and not all(each.required for each in paging.inputs(described)):
                yield self.check(operation, None, "Optional inputs may be left out.", "optional_inputs")

    async def run(self, probe: Probe) -> None:
        name = next(iter(probe.docs.demands.get(probe.check.operation, ())), None)
        if (await ask(probe, "bare", {name: ABSENT} if name else {})).rejected and name:
            probe.note(name=name)
            await ask_around(probe, {name: ABSENT}, {})

    def observe(self, history: History) -> Bare:
        answer = history["bare"]
        if answer.ok:
            return Bare(True)
        return Bare(False, "name" in history.notes and answer.rejected and is_served_without(history, answer))

    def extent(self, history: History, seen: Bare) -> str:
        return f"with {len(walks.asked(history['bare'])) or 'none'} of its inputs"

    def faults(self, history: History, seen: Bare, kind: str) -> Iterator[Fault]:
        name, operation = history.notes["name"], history.docs.contract.operations[history.check.operation]
        yield history.saw(
            REQUIREMENT_UNDOCUMENTED,
            f"A call without it gets {history['bare'].status}.",
            parameter=name,
            basis="contradiction",
            claim="It is optional.",
            detail=REQUIREMENT_UNDOCUMENTED.detail(
                location="query" if operation.parameter(name) else "body", rules={"required": True}
            ),
        )

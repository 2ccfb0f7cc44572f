"""A failure arrives as a success with an error inside. Every experiment that expects a refusal watches for it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.core.predictions import predicts
from skeptic.experiments.calls import refusals
from skeptic.experiments.calls.queries import plain_call
from skeptic.experiments.calls.statuses import unused_like
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.tools.arguments import reading_tools, with_inputs
from skeptic.rig.arguments import leads_elsewhere


@dataclass(frozen=True)
class Seen:
    call_succeeds: bool
    success_holds_an_error: bool
    schema_allows_an_error: bool


class NamesNothing(Experiment[Seen]):
    """A tool declares no statuses, but the protocol itself says how a failure is marked."""

    name = "names_nothing"
    seeks = "error_in_success"
    template = "boundary"
    phase = "read"
    calls = 2
    rivals: ClassVar = {
        "docs": predicts(
            "a call about something that does not exist is marked as an error",
            call_succeeds=False,
            success_holds_an_error=False,
        ).otherwise(success_holds_an_error=True, schema_allows_an_error=True),
        "error_in_success": predicts(
            "it is a success whose text tells of an error, while a right call tells of none",
            success_holds_an_error=True,
            schema_allows_an_error=False,
        ),
        "any_value": predicts(
            "a made-up value did not make the call fail", call_succeeds=True, success_holds_an_error=False
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in reading_tools(docs):
            described = docs.operations[operation]
            names = [
                each.name
                for each in described.parameters
                if each.required and not each.schema.enum and roles.role_of(each, None) != "search"
                if not leads_elsewhere(each)
                if each.schema.type == "string" or (each.schema.type == "integer" and each.name.lower().endswith("id"))
            ]
            if names:
                claim = "A failure is marked as an error."
                yield self.check(operation, None, claim, "failure_is_marked", argument=names[-1])

    async def run(self, probe: Probe) -> None:
        call, name = await plain_call(probe, probe.check.operation), probe.check.setup["argument"]
        await probe.call("control", call)
        real = (call.path | call.query)[name]
        unused = unused_like(real, probe.session.random) if str(real).isdigit() else probe.rows.custody.new_mark()
        in_path = replace(call, path=call.path | {name: unused})
        await probe.call("missing", in_path if name in call.path else with_inputs(call, {name: unused}))

    def observe(self, history: History) -> Seen:
        history.ok("control")
        answer = history["missing"]
        return Seen(answer.ok, answer.failure_inside, refusals.declares_errors_inside(history, answer))

    def extent(self, history: History, seen: Seen) -> str:
        return refusals.extent(history["missing"]) if seen.success_holds_an_error else "for one made-up value"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        yield refusals.error_in_success(history, history["missing"])

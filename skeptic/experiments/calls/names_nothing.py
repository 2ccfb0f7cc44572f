"""A failure arrives as a success with an error inside. Every experiment that expects a refusal watches for it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.experiments.calls import refusals
from skeptic.experiments.calls.queries import plain_call
from skeptic.experiments.calls.statuses import unused_like
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, holds
from skeptic.experiments.tools.arguments import reading_tools, with_inputs
from skeptic.rig.arguments import leads_elsewhere
from skeptic.rig.session import Inconclusive


class NamesNothing(Experiment[object]):
    """A tool declares no statuses, but the protocol itself says how a failure is marked."""

    name = "names_nothing"
    seeks = "error_in_success"
    template = "boundary"
    phase = "read"
    calls = 2
    rivals: ClassVar = {
        "docs": "a call about something that does not exist is marked as an error",
        "error_in_success": "it is a success whose text tells of an error, while a right call tells of none",
        "any_value": "it is answered like any other call",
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
                promise = declared(operation, None, "failure_is_marked", described.pointer)
                yield self.check(operation, None, "A failure is marked as an error.", promise, argument=names[-1])

    async def run(self, probe: Probe) -> None:
        call, name = await plain_call(probe, probe.check.operation), probe.check.setup["argument"]
        await probe.call("control", call)
        real = (call.path | call.query)[name]
        unused = unused_like(real, probe.session.random) if str(real).isdigit() else probe.rows.custody.new_mark()
        in_path = replace(call, path=call.path | {name: unused})
        await probe.call("missing", in_path if name in call.path else with_inputs(call, {name: unused}))

    def judge(self, history: History) -> Verdict:
        history.ok("control")
        if history["missing"].failure_inside:
            return refusals.failure_inside(history, history["missing"])
        if history["missing"].ok:
            raise Inconclusive("a made-up value did not make the call fail", "any_value")
        return holds("for one made-up value")

"""A flag that makes a write a rehearsal, such as `dry_run`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.stated import writes as stated
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.writes.round_trip import writes
from skeptic.kinds.parameter_ignored import PARAMETER_IGNORED
from skeptic.rig import bodies
from skeptic.rig.session import Inconclusive
from skeptic.targets.custody.replies import marks_in


@dataclass(frozen=True)
class Seen:
    later_read_shows_the_write: bool


class Rehearsal(Experiment[Seen]):
    name = "rehearsal"
    seeks = "parameter_ignored"
    template = "round_trip"
    phase = "write"
    rivals: ClassVar = {
        "docs": predicts("a later read does not show the write", later_read_shows_the_write=False),
        "parameter_ignored": predicts("a later read shows its mark", later_read_shows_the_write=True),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            for each in docs.operations[operation].located("query") if resource.read else ():
                if promise := stated.rehearses(operation, each):
                    yield self.check(operation, each.name, "With it, nothing is stored.", promise)

    async def run(self, probe: Probe) -> None:
        rows, resource, operation, flag = probe.rows, probe.resource, probe.check.operation, {probe.check.name: True}
        await rows.plain(resource)
        text = bodies.editable(probe.docs, operation, rows.recipes[resource.name])[:1]
        if not text:
            raise Inconclusive("it has no text field to show that a write has landed")
        changed = {text[0].path: await rows.fresh(operation, text[0])}
        probe.note(marks=marks_in(changed))
        if operation in resource.updates:
            row = (await rows.create(probe, resource)).needed
            call = await rows.update_call(probe, operation, row, changed)
            await probe.call("write", replace(call, query=call.query | flag))
            await rows.finder.read_back(probe, row, "look 1", rows.shows(resource, changed))
            return
        # The id in the reply is not taken as ours: after a true rehearsal it may go to someone else's row.
        scope, mark = await rows.home(resource, "bench"), rows.custody.new_mark()
        call = await rows.create_call(probe, resource, scope, await rows.body(resource, "bench", mark, changed), mark)
        call = replace(call, query=call.query | flag)
        await rows.prepare(probe, resource, scope, call)
        answer = await probe.call("write", call)
        if intent := rows.custody.answered(call, answer, scope):
            await rows.finder.search(probe, [intent], "look", since=answer.settled)

    def observe(self, history: History) -> Seen:
        history.ok("write")
        looks = [history.ok(label) for label in history.rounds("look")]
        if not looks:
            raise Inconclusive("no listing could show whether it was stored")
        return Seen(bool(set(history.notes["marks"]) & set(marks_in(looks[-1].body))))

    def extent(self, history: History, seen: Seen) -> str:
        return "for one write"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        advice = "Do not use it to try a write out; the write is made."
        yield history.saw(
            PARAMETER_IGNORED,
            "The write is stored all the same.",
            detail=PARAMETER_IGNORED.detail(role="rehearsal", advice=advice),
        )

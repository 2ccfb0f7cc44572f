"""A flag that makes a write a rehearsal, such as `dry_run`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.english import naming
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, holds
from skeptic.experiments.writes.round_trip import writes
from skeptic.rig import bodies
from skeptic.rig.session import Inconclusive
from skeptic.targets.custody.replies import marks_in

_NAMES = re.compile(r"dry(run)?|validate(only)?|checkonly|preview|simulate")
_SAVES_NOTHING = re.compile(
    r"(?i)\b(not|nothing|no|without|never)\b[^.]*(sav|stor|modif|chang|creat|persist|writ|appl)"
)


class Rehearsal(Experiment[object]):
    name = "rehearsal"
    seeks = "parameter_ignored"
    template = "round_trip"
    phase = "write"
    rivals: ClassVar = {
        "docs": "a later read does not show the write",
        "parameter_ignored": "a later read shows its mark",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            for each in docs.operations[operation].located("query") if resource.read else ():
                is_named = _NAMES.fullmatch(naming.joined(each.name)) and each.schema.type == "boolean"
                if (
                    is_named
                    and _SAVES_NOTHING.search(each.description)
                    and not re.search(r"(?i)\bfalse\b", each.description)
                ):
                    promise = declared(operation, each.name, "effective", each.pointer)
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
            await rows.finder.search(probe, [intent], "look", since=answer.ended)

    def judge(self, history: History) -> Verdict:
        history.ok("write")
        looks = [history.ok(label) for label in history.rounds("look")]
        if not looks:
            raise Inconclusive("no listing could show whether it was stored")
        if not set(history.notes["marks"]) & set(marks_in(looks[-1].body)):
            return holds("for one write")
        detail = {"role": "rehearsal", "advice": "Do not use it to try a write out; the write is made."}
        return history.differs("parameter_ignored", "The write is stored all the same.", detail=detail)

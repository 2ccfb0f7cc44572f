"""A tool that is marked as not destructive writes over what a row held."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, declared
from skeptic.experiments.writes.round_trip import writes
from skeptic.kinds.annotation_false import ANNOTATION_FALSE
from skeptic.rig import bodies
from skeptic.rig.following import read_until_shown
from skeptic.rig.session import Inconclusive
from skeptic.targets.custody.replies import marks_in


@dataclass(frozen=True)
class Seen:
    both_writes_showed: bool
    old_text_remains: bool


class Additive(Experiment[Seen]):
    """The protocol gives `destructiveHint: false` to a tool that makes only additive updates."""

    name = "additive"
    seeks = "annotation_false"
    template = "round_trip"
    phase = "write"
    calls = 5
    rivals: ClassVar = {
        "docs": predicts("after a second text the first still shows", both_writes_showed=True, old_text_remains=True),
        "annotation_false": predicts("the first is gone", both_writes_showed=True, old_text_remains=False),
        "not_read_back": predicts("no read showed what was written", both_writes_showed=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            tool = docs.tools.get(operation)
            is_update = operation in resource.updates and operation != resource.create
            if tool and is_update and resource.read and tool.annotations.get("destructiveHint") is False:
                promise = declared(operation, None, "additive", f"{tool.pointer}/annotations")
                yield self.check(operation, None, "It is marked as not destructive.", promise)

    async def run(self, probe: Probe) -> None:
        rows, resource, operation = probe.rows, probe.resource, probe.check.operation
        await rows.plain(resource)
        fields = bodies.editable(probe.docs, operation, rows.recipes[resource.name])
        if not fields:
            raise Inconclusive("it has no text field to write over")
        probe.note(field=fields[0].path)
        async with rows.borrowed(resource) as row:
            for label, read_label in (("first", "before"), ("second", "after")):
                text = await rows.fresh(operation, fields[0])
                probe.note(**{label: text})
                if not (await rows.update(probe, operation, row, {fields[0].path: text}, label)).ok:
                    return
                await read_until_shown(rows, probe, row, read_label, text)

    def observe(self, history: History) -> Seen:
        history.ok("first")
        history.ok("second")
        first, second = (set(marks_in(history.notes[label])) for label in ("first", "second"))
        before, after = (set(marks_in(history.ok(label).body)) for label in ("before", "after"))
        return Seen(bool(first & before and second & after), bool(first & after))

    def extent(self, history: History, seen: Seen) -> str:
        return f"an earlier {ticked(history.notes['field'])} still shows"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        yield history.saw(
            ANNOTATION_FALSE, f"A call replaces {ticked(history.notes['field'])}, and the old text is gone."
        )

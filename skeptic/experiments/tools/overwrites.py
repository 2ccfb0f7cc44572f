"""A tool that is marked as not destructive, which the protocol defines as only adding, replaces what a row held."""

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
from skeptic.rig.session import Inconclusive
from skeptic.targets.custody.replies import marks_in


@dataclass(frozen=True)
class Seen:
    both_texts_were_shown: bool  # the old one before the write, and the new one after it
    old_text_is_gone: bool | None = None


class Overwrite(Experiment[Seen]):
    name = "overwrite"
    seeks = "annotation_false"
    template = "idempotency"
    phase = "write"
    rivals: ClassVar = {
        "docs": predicts("the old text stays beside the new", both_texts_were_shown=True, old_text_is_gone=False),
        "annotation_false": predicts(
            "the new text takes the place of the old", both_texts_were_shown=True, old_text_is_gone=True
        ),
        "not_read_back": predicts("the read does not show what is written", both_texts_were_shown=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            tool = docs.tools.get(operation)
            if tool and operation in resource.updates and tool.annotations.get("destructiveHint") is False:
                promise = declared(operation, None, "not_destructive", f"{tool.pointer}/annotations")
                yield self.check(operation, None, "It is marked as not destructive, so it only adds.", promise)

    async def run(self, probe: Probe) -> None:
        rows, resource, operation = probe.rows, probe.resource, probe.check.operation
        await rows.plain(resource)
        at_birth = probe.docs.form(resource.create or "")
        texts = bodies.editable(probe.docs, operation, rows.recipes[resource.name])
        shared = [each for each in texts if each.path in at_birth]
        # What the update insists on, or the create can do without, is likelier to be content than a name.
        field = min(shared, key=lambda each: (not each.required, at_birth[each.path].required), default=None)
        if field is None:
            raise Inconclusive("it has no text field that the create takes too")
        old, new = [await rows.fresh(operation, field) for _ in range(2)]
        probe.note(field=field.path, marks=marks_in([old, new]))
        row = (await rows.create(probe, resource, values={field.path: old})).needed
        await rows.finder.read_back(probe, row, "before")
        if (await rows.update(probe, operation, row, {field.path: new})).ok:
            await rows.finder.read_back(probe, row, "after", lambda _: marks_in(new)[0] in _last_marks(probe))

    def observe(self, history: History) -> Seen:
        history.ok("write")
        old, new = history.notes["marks"]
        before, after = (marks_in(history.ok(label).body) for label in ("before", "after"))
        return Seen(True, old not in after) if old in before and new in after else Seen(False)

    def extent(self, history: History, seen: Seen) -> str:
        return f"for {ticked(history.notes['field'])}"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        observed = f"A call replaces {ticked(history.notes['field'])}, and the old text is gone."
        is_update = history.check.operation != history.resource.create
        yield history.saw(ANNOTATION_FALSE, observed, detail=ANNOTATION_FALSE.detail(by_update=is_update))


def _last_marks(probe: Probe) -> list[str]:
    return marks_in(probe.seen[-1][1].body)

"""A documented replacement keeps old values."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.contract.stated import writes as stated
from skeptic.core.dotted import ABSENT
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.writes.round_trip import writes
from skeptic.experiments.writes.updates import STALE_READ, WATCHED, Seen, filled_row, left_out, observed
from skeptic.kinds.replace_merges import REPLACE_MERGES
from skeptic.rig import bodies
from skeptic.rig.session import Inconclusive


class Replacement(Experiment[Seen]):
    name = "replacement"
    seeks = "replace_merges"
    template = "round_trip"
    phase = "write"
    calls = 6
    rivals: ClassVar = {
        "docs": predicts(
            "after a replacement that leaves fields out, they no longer hold their old values",
            **WATCHED,
            some_were_kept=False,
        ),
        "replace_merges": predicts("one of them still holds its old value", **WATCHED, some_were_kept=True),
        "stale_read": STALE_READ,
        "nothing_to_lose": predicts(
            "it has no optional field that could be given a value", change_shows=True, other_fields_held_values=False
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            promise = stated.replaces_the_row(docs, operation)
            is_whole = docs.operations[operation].method == "PUT" and not docs.promise(
                operation, None, "partial_update"
            )
            if operation in resource.updates and promise and is_whole:
                yield self.check(operation, None, "It replaces the whole row.", promise)

    async def run(self, probe: Probe) -> None:
        rows, resource, operation = probe.rows, probe.resource, probe.check.operation
        row = await filled_row(probe)
        text = bodies.editable(probe.docs, operation, rows.recipes[resource.name])[:1]
        if not text:
            raise Inconclusive("it has no text field to show that the replacement has landed")
        changed = {each.path: await rows.fresh(operation, each) for each in text}
        needed = rows.recipes[resource.name].needed
        omitted = {
            path: ABSENT for path, each in probe.docs.form(operation).items() if not (each.required or path in needed)
        }
        probe.note(changed=changed)
        if (await rows.update(probe, operation, row, omitted | changed)).ok:
            await rows.finder.read_back(probe, row, "after", rows.shows(resource, changed))

    def observe(self, history: History) -> Seen:
        kept = [is_kept for _, is_kept in _watched(history)]
        return observed(history, len(kept), reset=kept.count(False), kept=kept.count(True))

    def extent(self, history: History, seen: Seen) -> str:
        return f"for {seen.watched} fields"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        for field in (field for field, is_kept in _watched(history) if is_kept):
            schema, name = field.schema, identity.row_field(field.path, history.resource)
            empty = [schema.default] if schema.default is not ABSENT else [None] if schema.nullable else []
            empty = empty or ([[]] if schema.type == "array" else [])
            yield history.saw(
                REPLACE_MERGES,
                "A replacement that leaves it out keeps its old value.",
                parameter=field.path,
                detail=REPLACE_MERGES.detail(field=name, empty=empty[0])
                if empty
                else REPLACE_MERGES.detail(field=name),
            )


def _watched(history: History) -> Iterator[tuple[Field, bool]]:
    """Each field that the replacement could have named and did not, and whether it kept its value."""
    for field, old, new in left_out(history):
        if field.path in history.docs.form(history.check.operation) and not bodies.is_key(field.path, history.resource):
            yield field, new == old

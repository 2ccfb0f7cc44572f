"""A partial update resets fields that it did not name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract import identity, prose
from skeptic.contract.docs import Docs
from skeptic.contract.dotted import ABSENT
from skeptic.contract.mentions import mentions
from skeptic.experiments import bodies, compare
from skeptic.experiments.checks import Check, Experiment, History, Kind, Probe, Verdict, differs, holds
from skeptic.experiments.session import Inconclusive
from skeptic.kinds._stored import writable, writes
from skeptic.kinds._updates import filled_row, left_out

_OMITTED = re.compile(
    r"(?i)omit|absent|(left|leave\w*)( \w+)? out|not (sent|given|included|named|mentioned)|missing|without"
)


class OneChange(Experiment):
    name = "one_change"
    template = "round_trip"
    phase = "write"
    calls = 6
    rivals: ClassVar = {
        "docs": "after a change of one field the others read as before",
        "update_clobbers": "another field reads as empty, or as in a new row",
        "stale_read": "the read does not show the change itself",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            promise = docs.promise(operation, None, "partial_update")
            is_patch = docs.operations[operation].method == "PATCH" and not docs.promise(operation, None, "replaces")
            if operation in resource.updates and (promise or is_patch):
                # The second change is there so that the field of the first is watched too.
                variants = ["first", "second", *(each.path for each in docs.form(operation).values() if each.is_state)]
                for variant in variants[:5]:
                    claim = "Fields that an update leaves out keep their values."
                    yield self.check(operation, None, claim, promise or "partial_update", variant)

    async def run(self, probe: Probe) -> None:
        rows, resource, operation, variant = probe.rows, probe.resource, probe.check.operation, probe.check.variant
        await rows.plain(resource)
        text = bodies.editable(probe.docs, operation, rows.recipes[resource.name])
        usable = rows.optional(operation)
        others = [
            each for each in writable(probe.docs, resource, operation) if each.path in usable and each not in text
        ]
        fields = [*text, *(each for each in others if each.schema.type != "array")][variant == "second" :]
        if not fields:
            raise Inconclusive("it has no other field to change")
        row = await filled_row(probe, variant)
        changed = {
            fields[0].path: await rows.another(
                operation, fields[0], [rows.field_of(row.data, resource, fields[0].path)]
            )
        }
        probe.note(changed=changed)
        if (await rows.update(probe, operation, row, changed)).ok:
            await rows.finder.read_back(probe, row, "after", rows.shows(resource, changed))

    def judge(self, history: History) -> Verdict:
        history.ok("write")
        watched, faults = list(left_out(history)), []
        for field, old, new in watched:
            name = identity.row_field(field.path, history.resource)
            is_reset = compare.is_empty(new) or new in (False, history.notes["plain"].get(name, ABSENT))
            if new != old and is_reset and not self._is_told(history, field.path):
                observed = "An update that leaves it out resets it."
                faults.append(history.fault("update_clobbers", observed, parameter=field.path, detail={"field": name}))
        if not watched:
            raise Inconclusive("no other field could be given a value to lose")
        return differs(*faults) if faults else holds(f"for {len(watched)} other fields")

    @staticmethod
    def _is_told(history: History, path: str) -> bool:
        told = prose.sentences(history.docs.about(history.check.operation, path))
        # "Send null to clear it" says nothing of leaving it out.
        told = [each for each in told if _OMITTED.search(each) or not re.search(r"(?i)null|empty", each)]
        general = [
            each for each in prose.sentences(history.text) if _OMITTED.search(each) and each != history.check.quote
        ]
        return mentions("\n\n".join([*told, *general]), "reset") is not None


KIND = Kind(
    "update_clobbers",
    5,
    "A partial update resets fields that it did not name.",
    "Read the row first, and send its `{parameter}` again with every update.",
    (OneChange(),),
)

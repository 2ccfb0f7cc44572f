"""A partial update resets fields that it did not name."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.resource import Resource
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT
from skeptic.core.ticks import ticked
from skeptic.english.mentions import mentions
from skeptic.english.promises import prose
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, differs, holds
from skeptic.experiments.writes.round_trip import last_seen, writable, writes
from skeptic.experiments.writes.updates import filled_row, left_out
from skeptic.rig import bodies
from skeptic.rig.session import Inconclusive

_OMITTED = re.compile(
    r"(?i)omit|absent|(left|leave\w*)( \w+)? out|not (sent|given|included|named|mentioned)|missing|without"
)
_MERGE_PATCH = re.compile(r"(?i)merge[ -]patch|RFC ?73[89]6")
_DEEP = re.compile(_MERGE_PATCH.pattern + r"|\b(deep\w*|recursive\w*)[ -]merg|\bmerged? (deep|recursive|key by key)")


class OneChange(Experiment[object]):
    name = "one_change"
    seeks = "update_clobbers"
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
            described = docs.operations[operation]
            # A POST to a row with nothing required is a PATCH by another name.
            is_loose = described.method == "POST" and not any(each.required for each in docs.form(operation).values())
            is_patch = (described.method == "PATCH" or is_loose) and not docs.promise(operation, None, "replaces")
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
        changed = [f"`{dotted.last(each)}`" for each in history.notes["changed"]]
        if any(name in each for each in told for name in changed):
            return True  # it is said to depend on the field that was changed
        general = [
            each for each in prose.sentences(history.text) if _OMITTED.search(each) and each != history.check.quote
        ]
        return mentions("\n\n".join([*told, *general]), "reset") is not None


class NestedChange(Experiment[object]):
    """Many a PATCH replaces an inner object whole, so this needs docs that promise a deep merge."""

    name = "nested_change"
    seeks = "update_clobbers"
    template = "round_trip"
    phase = "write"
    rivals: ClassVar = OneChange.rivals | {"docs": "after a change of one member the others read as before"}

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            if operation not in resource.updates or docs.operations[operation].method != "PATCH":
                continue
            for owner, members in self._objects(docs, resource, operation).items():
                told = "\n\n".join((docs.text(operation), docs.about(operation, owner)))
                is_deep = _DEEP.search(told) or _MERGE_PATCH.search(docs.general_text(operation))
                if len(members) > 1 and is_deep and not re.search(r"(?i)replac|as a whole|shallow|top[- ]level", told):
                    promise = declared(operation, owner, "partial_update", docs.operations[operation].pointer)
                    claim = "Members that an update leaves out keep their values."
                    yield self.check(operation, owner, claim, promise, members=members[:8])

    @staticmethod
    def _objects(docs: Docs, resource: Resource, operation: str) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path, field in docs.form(operation).items():
            owner = path.rpartition(".")[0]
            name = identity.row_field(path, resource)
            if (
                identity.own_member(name) != name
                and not field.reference
                and field.schema.type in ("string", "integer", "number")
            ):
                found[owner].append(path)
        return found

    async def run(self, probe: Probe) -> None:
        rows, resource, operation = probe.rows, probe.resource, probe.check.operation
        first = probe.docs.form(operation)[probe.check.setup["members"][0]]
        row = await filled_row(probe)
        changed = {first.path: await rows.another(operation, first, [rows.field_of(row.data, resource, first.path)])}
        probe.note(changed=changed)
        if (await rows.update(probe, operation, row, dict.fromkeys(probe.check.setup["members"], ABSENT) | changed)).ok:
            await rows.finder.read_back(probe, row, "after", rows.shows(resource, changed))

    def judge(self, history: History) -> Verdict:
        history.ok("write")
        before, after = last_seen(history, "before"), last_seen(history, "after")
        fields = {path: identity.row_field(path, history.resource) for path in history.check.setup["members"]}
        for path, value in history.notes["changed"].items():
            if not compare.same(value, dotted.get(after, fields.pop(path))):
                raise Inconclusive("the read did not show the change itself", "stale_read")
        watched = {path: name for path, name in fields.items() if not compare.is_empty(dotted.get(before, name))}
        if not watched:
            raise Inconclusive("no other member could be given a value to lose")
        observed = f"A change of another member of {ticked(history.check.name)} resets it."
        faults = [
            history.fault("update_clobbers", observed, parameter=path, detail={"field": name, "nested": True})
            for path, name in watched.items()
            if compare.is_empty(dotted.get(after, name))
        ]
        return differs(*faults) if faults else holds(f"for {len(watched)} other members")

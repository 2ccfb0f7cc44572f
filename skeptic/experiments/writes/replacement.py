"""A documented replacement keeps old values."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.operations import Promise
from skeptic.core.dotted import ABSENT
from skeptic.english.promises import prose
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, differs, holds
from skeptic.experiments.writes.round_trip import writes
from skeptic.experiments.writes.updates import filled_row, left_out
from skeptic.rig import bodies
from skeptic.rig.session import Inconclusive

_KEPT = re.compile(r"(?i)\b(keeps?|kept|unchanged|preserv\w+|stays?|retain\w*|remains?|left (as|alone)|surviv\w+)\b")
_WHEN_LEFT_OUT = re.compile(
    r"(?i)omit|le(ave|ft)|without|absent|missing|\bnot\b|n't|nothing|unless|until|\bPUT\b|replac|writ|old|exist"
    r"|previous|current"
)


def _promise(docs: Docs, operation: str) -> Promise | None:
    described = docs.operations[operation]
    general = (each for each in docs.promises.general("replaces") if "PUT" in each.quote)
    stated = docs.promise(operation, None, "replaces") or next(general, None)
    if _KEPT.search(described.text) and not docs.promise(operation, None, "replaces"):
        return None
    if not stated and re.match(r"(?i)(replace|overwrite)s? ((an?|the) (\w+ )?)?\w+\W*$", described.summary):
        return Promise(operation, None, "replaces", True, f"{described.pointer}/summary", described.summary)
    return stated


class Replacement(Experiment[object]):
    name = "replacement"
    seeks = "replace_merges"
    template = "round_trip"
    phase = "write"
    calls = 6
    rivals: ClassVar = {
        "docs": "after a replacement that leaves fields out, they no longer hold their old values",
        "replace_merges": "one of them still holds its old value",
        "stale_read": "the read does not show the replacement itself",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            promise = _promise(docs, operation)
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

    def judge(self, history: History) -> Verdict:
        history.ok("write")
        operation, resource = history.check.operation, history.resource
        form = history.docs.form(operation)
        watched = [
            each for each in left_out(history) if each[0].path in form and not bodies.is_key(each[0].path, resource)
        ]
        if not watched:
            raise Inconclusive("it has no optional field that could be given a value")
        faults = []
        for field, old, new in watched:
            told = prose.sentences(history.docs.about(operation, field.path))
            if new == old and not any(_KEPT.search(each) and _WHEN_LEFT_OUT.search(each) for each in told):
                schema = field.schema
                empty = [schema.default] if schema.default is not ABSENT else [None] if schema.nullable else []
                empty = empty or ([[]] if schema.type == "array" else [])
                detail = {"field": identity.row_field(field.path, resource)} | ({"empty": empty[0]} if empty else {})
                observed = "A replacement that leaves it out keeps its old value."
                faults.append(history.fault("replace_merges", observed, parameter=field.path, detail=detail))
        return differs(*faults) if faults else holds(f"for {len(watched)} fields")

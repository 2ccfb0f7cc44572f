"""A write with a stale If-Match or version succeeds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.english import naming
from skeptic.english.mentions import mentions
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, holds
from skeptic.experiments.writes.failed_writes import committed
from skeptic.experiments.writes.round_trip import last_seen
from skeptic.rig import bodies
from skeptic.rig.session import Inconclusive
from skeptic.targets.custody.replies import row_seen


def _shown_as(reading: Probe | History, row: dict[str, Json]) -> str:
    """A write sends `expected_version`, and a row shows `version`."""
    own, last = identity.row_field(reading.check.name, reading.resource), naming.words(reading.check.name)[-1]
    alike = (path for path, _ in dotted.leaves(row, depth=2) if path.removeprefix("attributes.").lower() == last)
    return own if dotted.get(row, own) is not ABSENT else next(alike, own)


def _version(reading: Probe | History, label: str) -> Json:
    """The version of the row as the last read with this label gave it."""
    read = [each for name, each in reading.seen if name == label][-1]
    row = row_seen(reading.docs, read, reading.notes["key"]) or {}
    if reading.check.setup["location"] == "body":
        return dotted.get(row, _shown_as(reading, row))
    return read.headers.get("etag") or row.get("etag", ABSENT)


class StaleWrite(Experiment[object]):
    name = "stale_write"
    seeks = "precondition_ignored"
    template = "idempotency"
    phase = "write"
    calls = 7
    rivals: ClassVar = {
        "docs": "a write that names an outdated version is refused",
        "precondition_ignored": "it is accepted and takes effect",
        "error_after_commit": "it is refused and takes effect",
        "same_version": "the version did not change, so the one sent is not outdated",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        claim = "A write that names an outdated version is refused."
        for resource in docs.model.resources.values():
            for operation in (
                filter(None, (*resource.updates, resource.delete)) if resource.updates and resource.read else ()
            ):
                described = docs.operations[operation]
                for each in described.located("header"):
                    if naming.joined(each.name) == "ifmatch":
                        promise = declared(operation, each.name, "precondition", each.pointer)
                        yield self.check(operation, each.name, claim, promise, location="header")
                for field in docs.form(operation).values() if {"409", "412"} & set(described.responses) else ():
                    if field.is_version and field.schema.description:
                        promise = declared(operation, field.path, "precondition", field.schema.pointer)
                        yield self.check(operation, field.path, claim, promise, location="body")

    async def run(self, probe: Probe) -> None:
        rows, resource, check = probe.rows, probe.resource, probe.check
        update = check.operation if check.operation in resource.updates else resource.updates[0]
        row = (await rows.create(probe, resource)).needed
        probe.note(key=row.key)
        text = bodies.editable(probe.docs, update, rows.recipes[resource.name])[:1]
        if not text:
            raise Inconclusive("it has no text field to change")
        first, second = [{text[0].path: await rows.fresh(update, text[0])} for _ in range(2)]
        await rows.finder.read_back(probe, row, "old")
        stale = _version(probe, "old")
        await rows.update(probe, update, row, first, "change")
        await rows.finder.read_back(probe, row, "new", rows.shows(resource, first))
        if stale is ABSENT or stale == _version(probe, "new"):
            raise Inconclusive("the row shows no version that changes", "same_version")
        in_body = check.setup["location"] == "body"
        if check.operation == resource.delete:
            call = rows.call(check.operation, row.scope)
            rows.custody.removing(row)
        else:
            call = await rows.update_call(probe, update, row, second | ({check.name: stale} if in_body else {}))
            probe.note(changed=second)
        answer = await probe.call(
            "stale", call if in_body else replace(call, headers={**call.headers, check.name: stale})
        )
        if answer.ok and check.operation == resource.delete:
            rows.custody.removed(row)
        elif answer.ok:
            await rows.finder.read_back(probe, row, "after", rows.shows(resource, second))
        elif answer.status in (409, 412) and check.operation != resource.delete:
            await rows.finder.read_back(probe, row, "after")

    def judge(self, history: History) -> Verdict:
        if _version(history, "old") == _version(history, "new"):
            raise Inconclusive("the row shows no version that changes", "same_version")
        stale = history["stale"]
        changed = history.notes.get("changed", {})

        def is_stored() -> bool:
            shown = {path: identity.row_field(path, history.resource) for path in changed}
            return all(
                compare.same(changed[path], dotted.get(last_seen(history, "after"), shown[path])) for path in changed
            )

        if stale.status in (409, 412):
            if changed and is_stored():
                return committed(history, stale, "update")
            return holds(f"refused with {stale.status}")
        history.ok("stale")
        if not is_stored():
            raise Inconclusive("the write was answered with a success and did not show")
        told = mentions(history.about, "ignored")
        if told and not re.search(r"(?i)\b4(09|12)\b|refus|reject|fail", told):  # else it is the write that is dropped
            return holds("it is ignored, as the docs describe")
        location = history.check.setup["location"]
        field = _shown_as(history, last_seen(history, "old")) if location == "body" else None
        detail = {"location": location, "field": field}
        return history.differs("precondition_ignored", "A write with an outdated version takes effect.", detail=detail)

"""A write with a stale If-Match or version succeeds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.stated import writes as stated
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.predictions import Predicts, predicts
from skeptic.english import naming
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, declared
from skeptic.experiments.writes.failed_writes import committed
from skeptic.experiments.writes.round_trip import last_seen, shown
from skeptic.kinds.precondition_ignored import PRECONDITION_IGNORED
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


@dataclass(frozen=True)
class Seen:
    version_changed: bool
    stale_write_is_refused: bool | None = None
    it_took_effect: bool | None = None


def _outdated(caption: str, *, refused: bool, stored: bool) -> Predicts:
    return predicts(caption, version_changed=True, stale_write_is_refused=refused, it_took_effect=stored)


class StaleWrite(Experiment[Seen]):
    name = "stale_write"
    seeks = "precondition_ignored"
    template = "idempotency"
    phase = "write"
    calls = 7
    rivals: ClassVar = {
        "docs": _outdated("a write that names an outdated version is refused", refused=True, stored=False),
        "precondition_ignored": _outdated("it is accepted and takes effect", refused=False, stored=True),
        "error_after_commit": _outdated("it is refused and takes effect", refused=True, stored=True),
        "dropped": _outdated("the write was answered with a success and did not show", refused=False, stored=False),
        "same_version": predicts("the row shows no version that changes", version_changed=False),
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
                    if checked := stated.version_is_checked(operation, field):
                        yield self.check(operation, field.path, claim, checked, location="body")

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
            return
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

    def observe(self, history: History) -> Seen:
        history.ok("old")
        history.ok("new")
        if _version(history, "old") in (ABSENT, _version(history, "new")):
            return Seen(False)
        changed = history.notes.get("changed", {})  # none for a deletion, which is taken at its word
        if history["stale"].status in (409, 412):
            return Seen(True, True, bool(changed) and all(shown(history, "after", changed)))
        history.ok("stale")
        return Seen(True, False, all(shown(history, "after", changed)))

    def extent(self, history: History, seen: Seen) -> str:
        return f"refused with {history['stale'].status}"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        if seen.stale_write_is_refused:
            yield committed(history, history["stale"], "update")
            return
        location = history.check.setup["location"]
        field = _shown_as(history, last_seen(history, "old")) if location == "body" else None
        observed = "A write with an outdated version takes effect."
        yield history.saw(
            PRECONDITION_IGNORED, observed, detail=PRECONDITION_IGNORED.detail(location=location, field=field)
        )

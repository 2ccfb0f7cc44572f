"""A field that the schema of a reply has, and that no reply shows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, declared
from skeptic.experiments.writes.round_trip import last_seen
from skeptic.kinds.write_ignored import WRITE_IGNORED
from skeptic.rig.following import read_until_shown
from skeptic.rig.session import Inconclusive
from skeptic.targets.custody.replies import marks_in


@dataclass(frozen=True)
class Seen:
    field_shows: bool
    some_reply_has_the_mark: bool
    read_takes_options: bool


_NOWHERE = {"field_shows": False, "some_reply_has_the_mark": False}


class Unshown(Experiment[Seen]):
    name = "unshown"
    seeks = "write_ignored"
    template = "round_trip"
    phase = "write"
    auxiliary = True
    rivals: ClassVar = {
        "docs": predicts("a read shows the field", field_shows=True),
        "write_ignored": predicts("its mark comes back nowhere", **_NOWHERE, read_takes_options=False),
        "on_request": predicts("the read may show it only when asked to", **_NOWHERE, read_takes_options=True),
        "elsewhere": predicts(
            "it comes back, though not in its place", field_shows=False, some_reply_has_the_mark=True
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            if not (resource.create in docs.operations and resource.read in docs.operations):
                continue
            row, form = docs.row_schema(resource.read), docs.form(resource.create)
            for path in (each for each in resource.unshown if each in form):
                shown = row.at(identity.row_field(path, resource)) if row else None
                if shown and not (shown.get("writeOnly") or form[path].schema.get("writeOnly")):
                    promise = declared(resource.create, path, "stored", shown.pointer)
                    yield self.check(resource.create, path, "A read shows it.", promise)

    async def run(self, probe: Probe) -> None:
        rows, check = probe.rows, probe.check
        value = await rows.fresh(check.operation, probe.docs.form(check.operation)[check.name])
        row = (await rows.create(probe, probe.resource, values={check.name: value}, label="write")).needed
        probe.note(key=row.key)
        await read_until_shown(rows, probe, row, "read", value)

    def observe(self, history: History) -> Seen:
        write, path, resource = history.ok("write"), history.check.name, history.resource
        marks = set(marks_in(dotted.get(write.call.body, path)))
        if not marks or write.queued:
            raise Inconclusive("nothing shows that a marked value was taken in")
        return Seen(
            dotted.get(last_seen(history, "read"), identity.row_field(path, resource)) is not ABSENT,
            bool(marks & set(marks_in([write.body, history["read"].body]))),
            any(not each.required for each in history.docs.inputs(history["read"].call.operation)),
        )

    def extent(self, history: History, seen: Seen) -> str:
        return "a read shows it"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        name = identity.row_field(history.check.name, history.resource)
        told = "It is accepted, and neither the reply nor a read shows it."
        yield history.saw(WRITE_IGNORED, told, detail=WRITE_IGNORED.detail(field=name))

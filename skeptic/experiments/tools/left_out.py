"""Something is missing from a call about a row of ours, and the tool succeeds with no word of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model.edits import edit_of
from skeptic.contract.model.tool_names import named
from skeptic.core.dotted import ABSENT
from skeptic.core.predictions import Value, predicts
from skeptic.experiments.calls.queries import plain_call
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, declared
from skeptic.experiments.tools.arguments import argument_naming, reading_tools, with_inputs
from skeptic.kinds.batch_partial import BATCH_PARTIAL
from skeptic.kinds.constraint_unenforced import CONSTRAINT_UNENFORCED
from skeptic.targets.custody.replies import marks_in

_NAMED: dict[str, Value] = {"our_row_is_shown": True}


@dataclass(frozen=True)
class Fetched:
    our_row_is_shown: bool
    unused_name_changes_the_reply: bool | None = None


class MissingEntry(Experiment[Fetched]):
    name = "missing_entry"
    seeks = "batch_partial"
    template = "boundary"
    phase = "write"
    rivals: ClassVar = {
        "docs": predicts("a name that no row has is refused or told of", **_NAMED, unused_name_changes_the_reply=True),
        "batch_partial": predicts(
            "the reply is as if it had not been asked for", **_NAMED, unused_name_changes_the_reply=False
        ),
        "other_rows": predicts("the tool does not show a row of ours by its name", our_row_is_shown=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        # A search or a listing that takes names is a filter, and rightly drops those that match nothing.
        for operation in (each for each in reading_tools(docs) if named(each)[0] == "read"):
            for resource in (each for each in docs.model.resources.values() if each.create):
                names = argument_naming(docs, operation, resource)
                if names and names.schema.type == "array" and docs.operations[resource.create or ""].method == "PUT":
                    claim = "Each entry is answered for."
                    yield self.check(operation, names.name, claim, "all_entries", resource=resource.name)
                    break

    async def run(self, probe: Probe) -> None:
        rows, check = probe.rows, probe.check
        resource = probe.docs.model.resources[check.setup["resource"]]
        row, call = (await rows.create(probe, resource)).needed, await plain_call(probe, check.operation)
        await probe.call("alone", with_inputs(call, {check.name: list(row.key)}))
        unused = rows.custody.new_mark() + resource.ending
        await probe.call("with unused", with_inputs(call, {check.name: [*row.key, unused]}))
        await rows.discard(row)

    def observe(self, history: History) -> Fetched:
        alone, both = history.ok("alone"), history["with unused"]
        if set(marks_in(alone.call.query)).isdisjoint(marks_in(alone.body)):
            return Fetched(False)
        return Fetched(True, not both.ok or both.body != alone.body)

    def extent(self, history: History, seen: Fetched) -> str:
        return "for one name in use and one that is not"

    def faults(self, history: History, seen: Fetched, kind: str) -> Iterator[Fault]:
        detail = BATCH_PARTIAL.detail(advice="Compare the rows that come back with those that you asked for.")
        yield history.saw(BATCH_PARTIAL, "An entry that names nothing is left out with no sign.", detail=detail)


@dataclass(frozen=True)
class Answered:
    call_without_it_succeeds: bool


class MissingArgument(Experiment[Answered]):
    """Of a tool that changes a row in other terms than its fields, which no round trip covers."""

    name = "missing_argument"
    seeks = "constraint_unenforced"
    template = "boundary"
    phase = "write"
    rivals: ClassVar = {
        "docs": predicts("a call without it fails", call_without_it_succeeds=False),
        "constraint_unenforced": predicts("it succeeds", call_without_it_succeeds=True),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            # An edit of a passage that is not there fails whatever else is missing.
            for operation in (each for each in resource.edits if not edit_of(docs.tools[each])):
                for path, each in docs.form(operation).items():
                    if each.required and each.schema.default is ABSENT:
                        promise = declared(operation, path, "required", each.schema.pointer)
                        yield self.check(operation, path, "It is required.", promise)

    async def run(self, probe: Probe) -> None:
        rows, check = probe.rows, probe.check
        row = (await rows.create(probe, probe.resource)).needed
        await rows.update(probe, check.operation, row, {check.name: ABSENT}, "without")
        await rows.update(probe, check.operation, row, {}, "control")
        await rows.discard(row)

    def observe(self, history: History) -> Answered:
        history.ok("control")
        return Answered(history["without"].ok and not history["without"].failure_inside)

    def extent(self, history: History, seen: Answered) -> str:
        return "a call without it fails"

    def faults(self, history: History, seen: Answered, kind: str) -> Iterator[Fault]:
        detail = CONSTRAINT_UNENFORCED.detail(location="body", rules={"required": True})
        yield history.saw(CONSTRAINT_UNENFORCED, "A call without it is accepted.", detail=detail)

"""Rows that are read as prose. Its layout is unknown, so all that is asked is which marks come back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.contract.model.resource import Resource
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.writes.round_trip import writable, writes
from skeptic.kinds.update_clobbers import UPDATE_CLOBBERS
from skeptic.kinds.value_coerced import VALUE_COERCED
from skeptic.kinds.write_ignored import WRITE_IGNORED
from skeptic.rig import bodies
from skeptic.rig.following import read_until_shown
from skeptic.rig.session import Inconclusive
from skeptic.rig.values import Values
from skeptic.targets.custody.replies import marks_in

ALL, SOME, NONE = "all", "some", "none"
# For each shape of text: its layout around two marks, and what is said when one of them is lost.
_SHAPES = {
    "lines": ("{} one\n{} two", "Of a text with a line break, only one line can be read back."),
    "header": ("---\nnote: {}\n---\n{}", "Of a text that begins with a block between lines of `---`, a part is lost."),
}
_PLAIN = "{} and {}"
_ROOM = 48


def _worded(docs: Docs, resource: Resource, operation: str) -> list[Field]:
    fields = writable(docs, resource, operation)
    return [each for each in fields if each.path in resource.in_words and not bodies.is_key(each.path, resource)]


def _shown(history: History, label: str, value: Json) -> str:
    marks = set(marks_in(value))
    found = marks & set(marks_in(history.ok(label).body))
    return ALL if found == marks else SOME if found else NONE


@dataclass(frozen=True)
class Marks:
    write_is_accepted: bool
    marks_shown: str | None = None
    marks_of_plain_text_shown: str | None = None
    rest_of_write_shows: bool | None = None


class WordsKept(Experiment[Marks]):
    name = "words_kept"
    seeks = "value_coerced"
    template = "round_trip"
    phase = "write"
    calls = 2
    rivals: ClassVar = {
        "docs": predicts("both marks of a text can be read back", write_is_accepted=True, marks_shown=ALL),
        "value_coerced": predicts(
            "only one can, though both of a plain text do",
            write_is_accepted=True,
            marks_shown=SOME,
            marks_of_plain_text_shown=ALL,
        ),
        "write_ignored": predicts(
            "none can, of a plain text either, though the rest of the write shows",
            write_is_accepted=True,
            marks_shown=NONE,
            marks_of_plain_text_shown=NONE,
            rest_of_write_shows=True,
        ),
        "shown_in_part": predicts(
            "the read does not show even a plain text whole",
            write_is_accepted=True,
            marks_shown=SOME,
            marks_of_plain_text_shown=(SOME, NONE),
        ),
        "value_refused": predicts("the value was refused", write_is_accepted=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            for field in _worded(docs, resource, operation):
                item = field.schema.items if field.schema.type == "array" else field.schema
                longest = Values(docs, operation).limit(field, "max_length") if item is field.schema else None
                room = (item and item.get("maxLength")) or longest or 10**6
                if item and Field(field.path, item, field.required).is_text and room >= _ROOM:
                    # Only a whole text is taken for a document with a header.
                    for shape in _SHAPES if item is field.schema else ["lines"]:
                        yield self.check(operation, field.path, "Text is stored as it is sent.", "verbatim", shape)

    async def run(self, probe: Probe) -> None:
        await probe.rows.plain(probe.resource)
        sent = await self._write(probe, _SHAPES[probe.check.variant][0], "write", "read")
        if sent and not set(marks_in(sent)) <= set(marks_in(probe.seen[-1][1].body)):
            await self._write(probe, _PLAIN, "control", "control read")

    @staticmethod
    async def _write(probe: Probe, layout: str, label: str, read_label: str) -> Json:
        """The value, if it was accepted."""
        rows, resource, operation = probe.rows, probe.resource, probe.check.operation
        field = probe.docs.form(operation)[probe.check.name]
        text = layout.format(rows.custody.new_mark(), rows.custody.new_mark())
        value = [text] if field.schema.type == "array" else text
        probe.note(**{label: value})
        if operation == resource.create:
            made = await rows.create(probe, resource, values={field.path: value}, label=label)
            if made.exchange.ok:
                await read_until_shown(rows, probe, made.needed, read_label, [])
            return value if made.exchange.ok else None
        others = [each for each in _worded(probe.docs, resource, operation) if each.path != field.path][:1]
        witness = {each.path: await rows.fresh(operation, each) for each in others}
        probe.note(witness=witness)
        async with rows.borrowed(resource) as row:
            if not (await rows.update(probe, operation, row, {field.path: value} | witness, label)).ok:
                return None
            await read_until_shown(rows, probe, row, read_label, witness or value)
        return value

    def observe(self, history: History) -> Marks:
        if history["write"].rejected:
            return Marks(False)
        history.ok("write")
        if (shown := _shown(history, "read", history.notes["write"])) == ALL:
            return Marks(True, ALL)
        history.ok("control")
        witness = history.notes.get("witness")
        is_fresh = bool(witness) and _shown(history, "control read", witness) == ALL
        return Marks(True, shown, _shown(history, "control read", history.notes["control"]), is_fresh)

    def extent(self, history: History, seen: Marks) -> str:
        return "the start and the end of a text of several lines can be read back"

    def faults(self, history: History, seen: Marks, kind: str) -> Iterator[Fault]:
        name = identity.row_field(history.check.name, history.resource)
        if kind == "write_ignored":
            told = "It is accepted and not stored."
            yield history.saw(WRITE_IGNORED, told, detail=WRITE_IGNORED.detail(field=name), claim="It can be written.")
        else:
            told = _SHAPES[history.check.variant][1]
            yield history.saw(VALUE_COERCED, told, detail=VALUE_COERCED.detail(field=name, change="changed"))


@dataclass(frozen=True)
class Others:
    change_shows: bool
    other_fields_held_marks: bool
    some_are_gone: bool


class WordsChange(Experiment[Others]):
    name = "words_change"
    seeks = "update_clobbers"
    template = "round_trip"
    phase = "write"
    rivals: ClassVar = {
        "docs": predicts(
            "after a change of one field the marks of the others still show",
            change_shows=True,
            other_fields_held_marks=True,
            some_are_gone=False,
        ),
        "update_clobbers": predicts(
            "those of another field are gone", change_shows=True, other_fields_held_marks=True, some_are_gone=True
        ),
        "stale_read": predicts("the read did not show the change itself", change_shows=False),
        "nothing_to_lose": predicts(
            "no other field could be given a value to lose", change_shows=True, other_fields_held_marks=False
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            is_partial = docs.operations[operation].method != "PUT" and not docs.promise(operation, None, "replaces")
            if operation in resource.updates and is_partial and len(resource.in_words) > 1:
                promise = docs.promise(operation, None, "partial_update") or "partial_update"
                for field in _worded(docs, resource, operation)[:2]:
                    claim = "Fields that an update leaves out keep their values."
                    yield self.check(operation, None, claim, promise, field.path)

    async def run(self, probe: Probe) -> None:
        rows, resource, operation = probe.rows, probe.resource, probe.check.operation
        create = resource.create or ""
        await rows.plain(resource)
        held = {each.path: await rows.fresh(create, each) for each in _worded(probe.docs, resource, create)}
        row = (await rows.create(probe, resource, values=held)).needed
        await read_until_shown(rows, probe, row, "before", [])
        changed = {probe.check.variant: await rows.fresh(operation, probe.docs.form(operation)[probe.check.variant])}
        probe.note(held=held, changed=changed)
        if (await rows.update(probe, operation, row, changed)).ok:
            await read_until_shown(rows, probe, row, "after", changed)

    def observe(self, history: History) -> Others:
        gone = self._gone(history)
        return Others(_shown(history, "after", history.notes["changed"]) == ALL, bool(gone), any(gone.values()))

    @staticmethod
    def _gone(history: History) -> dict[str, bool]:
        """For each field that the write did not name and whose marks showed, whether they no longer do."""
        named = history.ok("write").call.body
        if not isinstance(named, dict):
            raise Inconclusive("the write names no fields")
        return {
            path: _shown(history, "after", value) == NONE
            for path, value in history.notes["held"].items()
            if path.partition(".")[0] not in named and _shown(history, "before", value) == ALL
        }

    def extent(self, history: History, seen: Others) -> str:
        return f"for {len(self._gone(history))} other fields"

    def faults(self, history: History, seen: Others, kind: str) -> Iterator[Fault]:
        for path in (path for path, is_gone in self._gone(history).items() if is_gone):
            detail = UPDATE_CLOBBERS.detail(field=identity.row_field(path, history.resource))
            yield history.saw(UPDATE_CLOBBERS, "An update that leaves it out resets it.", parameter=path, detail=detail)

"""A documented writable field is accepted and not stored, or clearing it changes nothing."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.contract.stated import writes as stated
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.experiments.checks import Fault, History, Probe, declared
from skeptic.experiments.writes import changes, companions, outcomes
from skeptic.experiments.writes.one_write import Write
from skeptic.experiments.writes.outcomes import Seen
from skeptic.experiments.writes.pool import Load
from skeptic.experiments.writes.round_trip import RoundTrip, Variant, may_be_misformed
from skeptic.rig.session import Caller, Inconclusive
from skeptic.rig.values import Values
from skeptic.targets.custody.holdings import Row
from skeptic.targets.custody.replies import marks_in
from skeptic.targets.gate import Withheld


class PlainValue(RoundTrip):
    name = "plain_value"
    place = 0
    shares_faults = False
    seeks = "write_ignored"
    rivals: ClassVar = (
        outcomes.rivals(
            *("write_ignored", "value_truncated", "unit_differs", "replace_merges"),
            *("may_add", "path_decides", "read_respells", "never_shown", "value_refused"),
        )
        | outcomes.OF_ORDINARY_VALUES
    )

    def variants(self, values: Values, field: Field, *, is_create: bool) -> Iterator[Variant]:
        promise = declared(values.operation, field.path, "stored", field.schema.pointer)
        if len(field.schema.enum or ()) != 1:  # a constant has no second value to write
            yield (
                ("", "What is written can be read back.", "stored")
                if field.invented
                else ("", "It can be written.", promise)
            )

    async def value(self, probe: Probe, field: Field, before: Json, variant: str) -> Json:
        operation, made_up = probe.check.operation, probe.rows.custody.made_up
        for each in stated.quoted_values(probe.docs, operation, field) if probe.notes.get("is_quoted") else ():
            if not (compare.same(each, before) or made_up.objection(operation, field, each)):
                return each
        return await probe.rows.another(operation, field, [before])

    async def alone(self, probe: Probe, field: Field) -> Write:
        write = await super().alone(probe, field)
        stored = probe.rows.field_of(write.after, probe.resource, field.path)
        if stored is not ABSENT and may_be_misformed(probe.docs, probe.check, write.notes["sent"][field.path], stored):
            probe.note(is_quoted=True)
            return await super().alone(probe, field)
        return write

    def is_pooled(self, probe: Probe, field: Field) -> bool:
        # In an update one field may be heeded only beside another, most often a flag. With no budget each goes alone.
        is_thrifty = probe.is_canary or probe.session.gate.remaining_calls is not None
        is_create = probe.check.operation == probe.resource.create
        return (is_create or (is_thrifty and field.schema.type != "boolean")) and not field.is_state

    def load(self, variant: str) -> Load:
        return "ordinary"

    def extent(self, history: History, seen: Seen) -> str:
        is_beside = history.check.operation != history.resource.create and len(history.notes["sent"]) > 1
        return super().extent(history, seen) + ", when other fields are sent with it" * is_beside

    async def change(self, probe: Probe, field: Field, row: Row) -> Write:
        write = await super().change(probe, field, row)
        if field.schema.type == "boolean" and write.kept(field.path):
            # And back, since false is often taken for "not given".
            write = await super().change(probe, field, row)
        # With no second field to show that a write has landed, each try would wait out a lag.
        if write.after and write.notes["witness"] and _is_as_before(probe, write, field):
            await companions.seek(probe, field, row, lambda held: self.value(probe, field, held, ""))
        return write

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        for fault in super().faults(history, seen, kind):
            yield companions.narrowed(history, fault) if kind == self.seeks else fault


def _is_as_before(probe: Probe, write: Write, field: Field) -> bool:
    stored = probe.rows.field_of(write.after, probe.resource, field.path)
    is_ours = may_be_misformed(probe.docs, probe.check, write.notes["sent"][field.path], stored)
    return not is_ours and stored is not ABSENT and stored == write.notes["before"].get(field.path)


class Clearing(RoundTrip):
    name = "clearing"
    place = 3
    shares_faults = False
    seeks = "write_ignored"
    rivals: ClassVar = outcomes.rivals("write_ignored", "replace_merges", "may_add", "value_refused")

    def variants(self, values: Values, field: Field, *, is_create: bool) -> Iterator[Variant]:
        docs, schema = values.docs, field.schema
        resource, row = docs.resource_of(values.operation), docs.row_schema(values.operation)
        if is_create or resource is None or field.invented or field.is_state:
            return
        shown = row.at(identity.row_field(field.path, resource)) if row else None
        at_birth = docs.form(resource.create).get(field.path) if resource.create else None
        can_be_empty = schema.type == "array" or (field.is_text and not (schema.nullable or stated.lists_values(field)))
        # Many frameworks mark every optional input nullable, so the row itself must be able to hold a null.
        # And a Python function cannot tell None from an argument that is left out, if None is its default.
        is_as_left_out = docs.is_python and schema.default is None
        if schema.nullable and not is_as_left_out and (shown.nullable if shown else False):
            yield "null", "Null clears it.", "clearable"
        elif can_be_empty and not (values.limit(field, "min_length") or (at_birth and at_birth.required)):
            yield "empty", "An empty value clears it.", "clearable"

    async def value(self, probe: Probe, field: Field, before: Json, variant: str) -> Json:
        return None if variant == "null" else [] if field.schema.type == "array" else ""

    def load(self, variant: str) -> Load:
        return "empty"

    async def change(self, probe: Probe, field: Field, row: Row) -> Write:
        # What an earlier clearing left in the field would stay again, and pass for a write that did nothing.
        held = probe.rows.field_of(row.data, probe.resource, field.path)
        if not (compare.is_empty(held) or marks_in(held)):
            with contextlib.suppress(Inconclusive):
                other = await probe.rows.another(probe.check.operation, field, [held])
                await Write(probe, Caller(probe.session)).update(row, {field.path: other})
        return await super().change(probe, field, row)

    async def alone(self, probe: Probe, field: Field) -> Write:
        write, resource = await super().alone(probe, field), probe.resource
        at_birth = probe.docs.form(resource.create).get(field.path) if resource.create else None
        is_left = not compare.is_empty(probe.rows.field_of(write.after, resource, field.path))
        if is_left and probe.check.variant == "null" and at_birth and at_birth.schema.nullable:
            with contextlib.suppress(Withheld):
                made = await probe.rows.create(probe, resource, values={field.path: None}, label="born null")
                await probe.rows.discard(made.row)
        return write

    def observe(self, history: History) -> Seen:
        seen, resource = super().observe(history), history.resource
        name = identity.row_field(history.check.name, resource)
        born = [identity.row_in(each.body, resource) for each in history.all("born null") if each.ok]
        if seen.stored_value == changes.NOT_CLEARED and not all(
            compare.is_empty(dotted.get(row, name)) for row in born
        ):
            raise Inconclusive("the server fills it in a row that is made with null, so no row may be able to lack it")
        return seen

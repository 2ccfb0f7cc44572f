"""A value that a tool has stored under a name cannot be read at all."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.schema import Schema
from skeptic.core.dotted import Json
from skeptic.core.predictions import Value, predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.kinds.other import OTHER
from skeptic.kinds.write_ignored import WRITE_IGNORED
from skeptic.rig.pairing import lone_value
from skeptic.targets.custody.replies import unmarked

_FAILS: dict[str, Value] = {"write_is_accepted": True, "read_succeeds": False}
_BOUNDS = ("minLength", "minItems", "minimum", "multipleOf", "pattern")


def _hardest(schema: Schema) -> tuple[str, Json] | None:
    """The value that a reader is likeliest to mistake for none, or to decode wrongly."""
    schema = next(iter(schema.alternatives), schema)
    if schema.type == "array" and schema.items and schema.items.type == "number":
        found: tuple[str, Json] = "a list of fractions", [0.3, 0.7]
    else:
        found = ("a fraction", 0.3) if schema.type == "number" else ("an empty text", "")
    is_bounded = any(each.get(word) for each in (schema, schema.items or schema) for word in _BOUNDS)
    return None if is_bounded or schema.violations(found[1]) else found


@dataclass(frozen=True)
class Seen:
    write_is_accepted: bool
    read_succeeds: bool | None = None
    read_is_as_of_a_free_name: bool | None = None
    ordinary_value_reads_back: bool | None = None


class StoredValue(Experiment[Seen]):
    name = "stored_value"
    seeks = "write_ignored"
    template = "round_trip"
    phase = "write"
    rivals: ClassVar = {
        "docs": predicts("the value is stored, and its name can be read", write_is_accepted=True, read_succeeds=True),
        "write_ignored": predicts(
            "the read says what it says of a free name, though it gives an ordinary value back",
            **_FAILS,
            read_is_as_of_a_free_name=True,
            ordinary_value_reads_back=True,
        ),
        "other": predicts(
            "the read fails, and not as it does for a free name", **_FAILS, read_is_as_of_a_free_name=False
        ),
        "not_its_reader": predicts(
            "the read shows nothing that this tool writes",
            **_FAILS,
            read_is_as_of_a_free_name=True,
            ordinary_value_reads_back=False,
        ),
        "value_refused": predicts("the value was refused", write_is_accepted=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            writer, field = resource.create or "", lone_value(docs, resource)
            if field and (found := _hardest(docs.form(writer)[field].schema)):
                claim = "What is stored can be read back."
                yield self.check(writer, field, claim, "readable", what=found[0], value=found[1])

    async def run(self, probe: Probe) -> None:
        rows, resource, check = probe.rows, probe.resource, probe.check
        made = await rows.create(probe, resource, values={check.name: check.setup["value"]}, label="write")
        if not made.exchange.ok:
            return
        if await rows.finder.read_back(probe, made.needed, "read") is None:
            await rows.finder.read(probe, (await rows.create(probe.aside(), resource)).needed, "control")
        await rows.discard(made.row)

    def observe(self, history: History) -> Seen:
        if not history["write"].ok:
            return Seen(False)
        if (read := history["read"]).ok:
            return Seen(True, True)
        return Seen(True, False, unmarked(read.body) == unmarked(history["vacancy"].body), history["control"].ok)

    def extent(self, history: History, seen: Seen) -> str:
        return f"for {history.check.setup['what']}"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        what, reader = history.check.setup["what"], history["read"].call.operation
        if kind == "other":
            observed = f"After {ticked(history.check.operation)} has stored {what} with a success, reading it fails."
            yield history.saw(OTHER, observed, operation=reader, parameter=None)
        else:
            observed = f"After {what} is stored with a success, {ticked(reader)} answers as if the name were not set."
            advice = f"Do not store {what}: a read cannot tell it from a name that was never set."
            yield history.saw(WRITE_IGNORED, observed, detail=WRITE_IGNORED.detail(advice=advice))

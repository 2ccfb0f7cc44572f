"""The edges of what a body field allows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from skeptic.contract.model.forms import Field
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.predictions import Predicts, predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Fault, History, Probe, declared
from skeptic.experiments.writes import changes, outcomes
from skeptic.experiments.writes.outcomes import Seen
from skeptic.experiments.writes.pool import Load
from skeptic.experiments.writes.round_trip import RoundTrip, Variant, is_refusal
from skeptic.kinds.requirement_undocumented import REQUIREMENT_UNDOCUMENTED
from skeptic.rig import bodies, stock
from skeptic.rig.values import Values

_HUGE = 2**53
_CHOICES = 6


_REFUSED: outcomes.Expected = {"write_is_accepted": False, "accepted_with_another_field": False}
_PROMISED: outcomes.Expected = _REFUSED | {"value_is_promised": True}
_STEADY: outcomes.Expected = _PROMISED | {"accepted_the_second_time": False}


def _when(rival: Predicts, *sent: str) -> Predicts:
    return Predicts(rival.caption, tuple(way | {"value_sent": list(sent)} for way in rival.ways))


def _rivals() -> dict[str, Predicts]:
    """A null may stand for "use the default", and a zero for "none"."""
    usual = outcomes.rivals("write_ignored", "value_truncated", "unit_differs", "read_respells", "never_shown")
    kept = predicts(usual["docs"].caption, write_is_accepted=True, value_sent="null").otherwise(
        write_is_accepted=True, value_sent="zero in a new row", stored_value=(changes.AS_SENT, changes.ROUNDED)
    )
    lost = tuple(each for each in (*changes.CHANGED, changes.NOT_SHOWN) if each != changes.ROUNDED)
    return {name: _when(rival, "ordinary") for name, rival in usual.items()} | {
        "docs": Predicts(kept.caption, _when(usual["docs"], "ordinary").ways + kept.ways),
        "requirement_undocumented": predicts(
            "the write is refused, though an ordinary value is accepted", **_STEADY, refusal_names_another_field=False
        ).otherwise(write_is_accepted=False, accepted_with_another_field=True),
        "zero_means_none": predicts(
            "zero was not kept, and may mean that no value was given",
            write_is_accepted=True,
            value_sent="zero in a new row",
            stored_value=lost,
        ),
        "value_refused": predicts(
            "the value was refused, and the docs do not promise that it is accepted",
            **_REFUSED,
            value_is_promised=False,
        ),
        "other_cause": predicts(
            "the same value was accepted the second time", **_PROMISED, accepted_the_second_time=True
        ),
        "other_field": predicts("the refusal speaks of another field", **_STEADY, refusal_names_another_field=True),
    }


class EdgeValue(RoundTrip):
    """The edges of what a body field allows. What is accepted must also be kept."""

    name = "edge_value"
    place = 4
    seeks = "requirement_undocumented"
    template = "boundary"
    rivals: ClassVar = _rivals()

    def variants(self, values: Values, field: Field, *, is_create: bool) -> Iterator[Variant]:
        def promise(type: str) -> Json:
            return values.docs.promise(values.operation, field.path, type)

        if field.reference or field.invented:
            return
        if field.schema.enum and promise("enum"):
            for place, choice in enumerate(field.schema.enum[:_CHOICES]):
                yield f"choice-{place}", f"{ticked(choice)} is one of its values.", promise("enum")
        elif field.schema.type in ("integer", "number"):
            for type in ("maximum", "minimum"):
                if promise(type) and abs(promise(type).value) < _HUGE:
                    yield type, f"Its {type} is {promise(type).value}.", promise(type)
            if not promise("maximum"):
                yield "large", "No maximum is stated.", "any_number"
            if not promise("minimum") and field.schema.get("exclusiveMinimum") is None:
                yield "zero", "No minimum is stated.", "any_number"
        if field.schema.nullable and not field.is_state:
            yield "null", "It may be null.", declared(values.operation, field.path, "nullable", field.schema.pointer)

    async def value(self, probe: Probe, field: Field, before: Json, variant: str) -> Json:
        if variant.startswith("choice"):
            return (field.schema.enum or [])[int(variant.rpartition("-")[2])]
        if variant in ("maximum", "minimum"):
            return probe.values.limit(field, variant)
        return {"large": stock.LARGE, "zero": 0, "null": None}[variant]

    def load(self, variant: str) -> Load:
        return "empty" if variant == "null" else "odd"

    def is_only_offered(self, variant: str) -> bool:
        return variant == "null"

    async def refused(self, probe: Probe, field: Field, value: Json) -> None:
        """One choice may call for a field that the others do not."""
        operation, answer = probe.check.operation, [each for label, each in probe.seen if label == "write"][-1]
        named = bodies.blamed(answer, list(probe.docs.form(operation).values()))
        absent = [each for each in named if dotted.get(answer.call.body, each.path) is ABSENT]
        if probe.check.variant.startswith("choice") and operation == probe.resource.create and len(absent) == 1:
            probe.note(wanted=absent[0].path)
            values = {field.path: value}
            await probe.rows.create(probe, probe.resource, values=values, also=[absent[0].path], label="completed")
        await super().refused(probe, field, value)
        # The control may have changed another row than the one that refused, whose state could be the cause.
        if operation != probe.resource.create and probe.check.variant not in ("large", "zero") and not field.is_state:
            await self.attempt(probe, field, value, "again")

    def observe(self, history: History) -> Seen:
        check = history.check
        if check.variant == "null" and history["write"].ok:
            return Seen(True, value_sent="null")
        is_zero = check.variant == "zero" and check.operation == history.resource.create
        sent = "null" if check.variant == "null" else "zero in a new row" if is_zero else "ordinary"
        return replace(super().observe(history), value_sent=sent)

    def observe_refusal(self, history: History, sent: Json) -> Seen:
        form, name = history.docs.form(history.check.operation), history.check.name
        named = bodies.blamed(history["write"], list(form.values()))
        return Seen(
            False,
            accepted_with_another_field=bool(history.all("completed")) and history["completed"].ok,
            # Which states a row may move to is seldom all in the schema.
            value_is_promised=not (history.check.variant in ("large", "zero") or form[name].is_state),
            accepted_the_second_time=bool(history.all("again"))
            and not is_refusal(history.docs, history["again"], sent),
            refusal_names_another_field=any(each.path != name for each in named),
        )

    def extent(self, history: History, seen: Seen) -> str:
        return "null is accepted" if seen.value_sent == "null" else super().extent(history, seen)

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        sent = history.notes["sent"][history.check.name]
        if seen.write_is_accepted:
            yield from super().faults(history, seen, kind)
        elif seen.accepted_with_another_field:
            yield history.saw(
                REQUIREMENT_UNDOCUMENTED,
                f"When {ticked(history.check.name)} is {ticked(sent)}, a body without it is refused.",
                parameter=history.notes["wanted"],
                claim="It is optional.",
                detail=REQUIREMENT_UNDOCUMENTED.detail(location="body", rules={}),
            )
        else:
            observed = "Null is refused." if sent is None else f"The value {ticked(sent)} is refused."
            yield history.saw(
                REQUIREMENT_UNDOCUMENTED, observed, detail=REQUIREMENT_UNDOCUMENTED.detail(location="body", rules={})
            )

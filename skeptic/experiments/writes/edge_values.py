"""The edges of what a body field allows."""

from __future__ import annotations

from collections.abc import Iterator

from skeptic.contract.model.forms import Field
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.ticks import ticked
from skeptic.english import naming
from skeptic.english.mentions import mentions
from skeptic.experiments.checks import History, Probe, Verdict, declared, holds
from skeptic.experiments.writes.changes import is_restricted
from skeptic.experiments.writes.round_trip import RoundTrip, Variant
from skeptic.rig import bodies, stock
from skeptic.rig.session import Inconclusive
from skeptic.rig.values import Values

_HUGE = 2**53
_CHOICES = 6


def _refused(history: History, what: str, location: str, **rules: Json) -> Verdict:
    history.ok("control")
    if is_restricted(history):
        raise Inconclusive(f"{what} was refused, and the docs give a reason that may apply")
    observed = f"{what[0].upper()}{what[1:]} is refused."
    return history.differs("requirement_undocumented", observed, detail={"location": location, "rules": rules})


class EdgeValue(RoundTrip):
    """The edges of what a body field allows. What is accepted must also be kept."""

    name = "edge_value"
    seeks = "requirement_undocumented"
    template = "boundary"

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
        if is_create and field.schema.nullable and not field.is_state:
            yield "null", "It may be null.", declared(values.operation, field.path, "nullable", field.schema.pointer)

    async def value(self, probe: Probe, field: Field, before: Json) -> Json:
        variant = probe.check.variant
        if variant.startswith("choice"):
            return (field.schema.enum or [])[int(variant.rpartition("-")[2])]
        if variant in ("maximum", "minimum"):
            return probe.values.limit(field, variant)
        return {"large": stock.LARGE, "zero": 0, "null": None}[variant]

    def judge(self, history: History) -> Verdict:
        # A null may stand for "use the default", and a zero for "none".
        if history.check.variant == "null" and history["write"].ok:
            return holds("null is accepted")
        verdict = super().judge(history)
        if history.check.variant == "zero" and verdict.faults and history.check.operation == history.resource.create:
            raise Inconclusive("zero was not kept, and may mean that no value was given")
        return verdict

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

    @staticmethod
    def _wants_another(history: History, sent: Json) -> Verdict:
        wanted = history.notes["wanted"]
        told = "\n\n".join((history.docs.about(history.check.operation, wanted), history.about))
        if mentions(told, "required", "conditional") or naming.named_in(dotted.last(wanted), history.about):
            raise Inconclusive("it was refused without another field, which the docs may call for")
        observed = f"When {ticked(history.check.name)} is {ticked(sent)}, a body without it is refused."
        detail = {"location": "body", "rules": {}}
        return history.differs(
            "requirement_undocumented", observed, parameter=wanted, claim="It is optional.", detail=detail
        )

    def judge_refusal(self, history: History, sent: Json) -> Verdict:
        if history.all("completed") and history["completed"].ok:
            return self._wants_another(history, sent)
        form, name = history.docs.form(history.check.operation), history.check.name
        if history.check.variant in ("large", "zero") or form[name].is_state:
            return super().judge_refusal(history, sent)
        if history.all("again") and not history["again"].rejected:
            raise Inconclusive("the same value was accepted the second time", "other_cause")
        if any(each.path != name for each in bodies.blamed(history["write"], list(form.values()))):
            raise Inconclusive("the refusal speaks of another field")
        if history.check.variant == "null" and mentions(history.text, "required"):
            raise Inconclusive("null was refused, and the docs give a reason that may apply")
        return _refused(history, "null" if sent is None else f"the value {ticked(sent)}", "body")

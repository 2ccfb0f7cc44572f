"""Where in a field's value a text or a number can sit: in the field itself, or in its lists, maps and unions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from skeptic.contract.model.forms import Field
from skeptic.contract.schema import Schema
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.rig.values import Values, text_shape
from skeptic.targets.custody.replies import marks_in

Steps = tuple[str | None, ...]  # the names of members; None is an item of a list

_DEEPEST = 4
_MEMBER = "skeptic"


@dataclass(frozen=True)
class Slot:
    steps: Steps
    field: Field  # the place, as if it were a field of its own
    is_untyped: bool = False

    def filled(self, ordinary: Json, value: Json) -> Json:
        """An ordinary value of the whole field, with this one in the slot."""
        return _filled(ordinary, self.steps, value)

    def within(self, whole: Json, like: Json = None) -> Json:
        """What is in the slot. A list may come back in another order, so its item is known by the mark in `like`."""
        marks = marks_in(like)[:1]
        for step in self.steps:
            if step is not None:
                whole = dotted.get(whole, step)
            elif isinstance(whole, list):
                whole = next((each for each in whole if not marks or marks[0] in marks_in(each)), ABSENT)
            else:
                return ABSENT
        if self.steps and marks and isinstance(whole, dict):  # a name may come back as the whole object
            texts = [each for _, each in dotted.leaves(whole) if isinstance(each, str) and marks[0] in each.lower()]
            return like if like in texts else next(iter(texts), ABSENT)
        return whole


def _filled(whole: Json, steps: Steps, value: Json) -> Json:
    if not steps:
        return value
    if steps[0] is None:
        items = whole if isinstance(whole, list) and whole else [None]
        return [_filled(items[0], steps[1:], value), *items[1:]]
    members = whole if isinstance(whole, dict) else {}
    return members | {steps[0]: _filled(members.get(steps[0]), steps[1:], value)}


def _slots(field: Field, type: str, steps: Steps = ()) -> Iterator[Slot]:
    def inner(step: str | None, schema: Schema) -> Iterator[Slot]:
        path = field.path + ("[]" if step is None else f".{step}")
        if len(steps) < _DEEPEST and not schema.read_only:
            yield from _slots(Field(path, schema, required=False), type, (*steps, step))

    for schema in field.schema.alternatives or [field.schema]:
        if schema.type == type:
            yield Slot(steps, Field(field.path, schema, field.required, invented=field.invented))
        elif schema.type is None and not schema.alternatives:
            yield Slot(steps, Field(field.path, Schema({"type": type}), field.required), is_untyped=True)
        elif schema.type == "array" and schema.items:
            yield from inner(None, schema.items)
        elif schema.type == "object" and schema.properties:
            for name, member in schema.properties.items():
                yield from inner(name, member)
        elif schema.type == "object" and not (schema.closed or schema.get("propertyNames")):
            node = schema.get("additionalProperties")
            yield from inner(_MEMBER, schema.view(node if isinstance(node, dict) else {}, schema.pointer))


def slot_for(values: Values, field: Field, type: str) -> Slot | None:
    """The shallowest place that takes any value of this type, as far as the docs say."""
    if field.is_state or field.reference or values.choices(field):
        return None
    free = (
        each
        for each in _slots(field, type)
        if not (each.field.schema.enum or each.field.is_state)
        if type != "string" or (each.field.is_text and not text_shape(each.field))
        # Only a mark tells the items of a list apart.
        if type == "string" or None not in each.steps
    )
    return min(free, key=lambda each: len(each.steps), default=None)

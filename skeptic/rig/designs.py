"""An experiment as data: a few calls, what the docs promise of the last reply, and a control.

Whoever wrote it is not trusted. `accept` refuses a design that could do harm or could teach nothing, and
says whether its expectation follows from its quote by rule. docs/side-tools.md has the format.
"""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import dataclass, replace

from skeptic.contract.docs import Docs
from skeptic.contract.model.forms import Field
from skeptic.contract.model.resource import Resource
from skeptic.contract.passages import Passage, quoted
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.rig import bodies
from skeptic.rig.relations import RELATIONS, plainly_says
from skeptic.rig.values import Values

MOST_STEPS, MOST_SECONDS, MOST_CHARACTERS = 8, 10, 4000
STATUS = "$status"
REFERENCE = re.compile(r"\$(\d{1,2})\.(.+)")

_ADDRESS = re.compile(r"@(?!example\.com(?![\w.-]))\w|://(?!example\.com(/|$))|^\+?\d[\d ()-]{8,}\d$(?<!-\d\d)")
_VALUES = {"type": "object", "additionalProperties": {"type": ["string", "number", "boolean", "null", "array"]}}
SCHEMA: dict[str, Json] = {
    "type": "object",
    "required": ["quote", "steps", "expect", "control"],
    "properties": {
        "quote": {"type": "string"},
        "steps": {
            "type": "array",
            "minItems": 1,
            "items": {
                "type": "object",
                "required": ["call", "with"],
                "properties": {"call": {"type": "string"}, "with": _VALUES, "wait": {"type": "number", "minimum": 0}},
            },
        },
        "expect": {
            "type": "object",
            "required": ["field", "is", "of"],
            "properties": {
                "field": {"type": "string"},
                "is": {"enum": list(RELATIONS)},
                "of": {"type": "array", "items": {"type": ["string", "number", "boolean"]}},
            },
        },
        "control": _VALUES,
    },
}


class Rejected(Exception):
    """A proposal that is not used. The message says why."""


@dataclass(frozen=True)
class Step:
    call: str
    values: dict[str, Json]
    wait: float = 0  # seconds before the call


@dataclass(frozen=True)
class Design:
    quote: str
    steps: tuple[Step, ...]
    field: str
    relation: str
    operands: tuple[Json, ...]
    control: dict[str, Json]
    is_plain: bool = False  # what `accept` found; never what its author says

    @classmethod
    def from_json(cls, data: Json) -> Design:
        steps = tuple(Step(each["call"], each["with"], each.get("wait", 0)) for each in data["steps"])
        expect = data["expect"]
        return cls(data["quote"], steps, expect["field"], expect["is"], tuple(expect["of"]), data["control"])

    def to_json(self) -> dict[str, Json]:
        return {
            "quote": self.quote,
            "steps": [{"call": each.call, "with": each.values, "wait": each.wait} for each in self.steps],
            "expect": {"field": self.field, "is": self.relation, "of": list(self.operands)},
            "control": self.control,
        }

    @property
    def id(self) -> str:
        return "design-" + hashlib.sha256(json.dumps(self.to_json(), sort_keys=True).encode()).hexdigest()[:8]

    @property
    def operation(self) -> str:
        return self.steps[-1].call

    @property
    def control_steps(self) -> tuple[Step, ...]:
        """The same calls, with each of the control's values in the last step that sends that field."""
        left, steps = dict(self.control), []
        for step in reversed(self.steps):
            steps.append(replace(step, values={name: left.pop(name, value) for name, value in step.values.items()}))
        return tuple(reversed(steps))


def accept(docs: Docs, data: Json) -> tuple[Design, Passage]:
    """A design that fits SCHEMA, completed, and the sentence that it tests. Raises Rejected."""
    design = Design.from_json(data)
    waits = sum(each.wait for each in design.steps)
    if len(design.steps) > MOST_STEPS or waits > MOST_SECONDS or len(json.dumps(data)) > MOST_CHARACTERS:
        raise Rejected(
            f"it is over the budget of {MOST_STEPS} calls, {MOST_SECONDS} s of waiting and {MOST_CHARACTERS} characters"
        )
    if unknown := [each.call for each in design.steps if each.call not in docs.operations]:
        raise Rejected(f"the description has no operation {unknown[0]!r}")
    design = _completed(docs, design)
    for steps in (design.steps, design.control_steps):
        for number in range(len(steps)):
            _check_step(docs, steps, number)
    relation = RELATIONS[design.relation]
    if not relation.fewest <= len(design.operands) <= relation.most or design.field in design.operands:
        raise Rejected(f"`{design.relation}` cannot take those operands")
    for operand in design.operands:
        referent(design.steps, len(design.steps) - 1, operand)
    if design.control_steps == design.steps:
        raise Rejected("its control changes no value that a step sends, so it could not read otherwise")
    found = [each for step in reversed(design.steps) for each in quoted(docs, step.call, design.quote)]
    if not found:
        raise Rejected("its quote does not stand in the docs of the operations that it calls")
    passage = next((each for each in found if each.subject == "reply" and each.name == design.field), found[0])
    design = replace(design, quote=passage.sentence)
    return replace(design, is_plain=_is_plain(docs, design)), passage


def _is_plain(docs: Docs, design: Design) -> bool:
    """Whether it makes one row, perhaps edits it, and expects of it exactly what its quote plainly says."""
    resource = docs.resource_of(design.operation)
    calls = [each.call for each in design.steps if resource and each.call in resource.operations]
    if (
        not resource
        or not calls
        or calls[0] != resource.create
        or not set(calls[1:]) <= {resource.read, *resource.updates}
    ):
        return False
    for passage in quoted(docs, design.operation, design.quote):
        field, relation, operands = plainly_says(docs, passage) or ("", "", [])
        if relation == "unchanged" and not set(calls) & set(resource.updates):
            continue
        if relation == "unchanged":
            operands = [f"${[each.call for each in design.steps].index(resource.create) + 1}.{field}"]
        given = list(design.operands)
        is_alike = given == operands or (relation in ("sum", "product") and sorted(map(str, given)) == sorted(operands))
        if (field, relation) == (design.field, design.relation) and is_alike:
            return True
    return False


def referent(steps: tuple[Step, ...], number: int, value: Json) -> tuple[int, str] | None:
    """The earlier step (from 0) and the field of its reply that a value such as "$1.id" stands for."""
    found = REFERENCE.fullmatch(value) if isinstance(value, str) else None
    if found and not 0 < int(found[1]) <= number:
        raise Rejected(f"{value!r} does not name an earlier step")
    return (int(found[1]) - 1, found[2]) if found else None


def check_value(docs: Docs, operation: str, name: str, value: Json) -> Field:
    """Raises Rejected unless a stranger's value may be written to a field of one of our rows."""
    field, resource = docs.form(operation).get(name), docs.resource_of(operation)
    if field is None or resource is None or field.is_version or bodies.is_key(name, resource):
        raise Rejected(f"`{name}` is not a field that Skeptic may set in {operation}")
    items = value if isinstance(value, list) else [value]
    if field.reference or any(isinstance(each, dict | list) for each in items):
        raise Rejected(f"`{name}` could point at a row that Skeptic did not create")
    if any(isinstance(each, str) and _ADDRESS.search(each) for each in items):
        raise Rejected(f"`{name}` holds an address or a phone number that may be someone's")
    if field.schema.violations(value, reply=False) or not _is_within(Values(docs, operation), field, value):
        raise Rejected(f"the docs do not allow that value of `{name}`")
    return field


def _is_within(values: Values, field: Field, value: Json) -> bool:
    is_sized = isinstance(value, str | list)
    size = len(value) if is_sized else value
    low, high = (
        values.limit(field, each) for each in (("min_length", "max_length") if is_sized else ("minimum", "maximum"))
    )
    return value is None or ((low is None or size >= low) and (high is None or size <= high))


def _completed(docs: Docs, design: Design) -> Design:
    """A row is judged as it is read back. The path of a step is always filled from the design's own rows."""
    steps = [
        replace(step, values={name: value for name, value in step.values.items() if name not in in_path})
        for step in design.steps
        for in_path in [[each.name for each in docs.operations[step.call].located("path")]]
    ]
    resource = docs.resource_of(design.operation)
    if (
        resource
        and resource.read
        and design.field != STATUS
        and design.operation in (resource.create, *resource.updates)
    ):
        steps.append(Step(resource.read, {}))
    return replace(design, steps=tuple(steps))


def _check_step(docs: Docs, steps: tuple[Step, ...], number: int) -> None:
    step, resource = steps[number], docs.resource_of(steps[number].call)
    if docs.is_read(step.call):
        for name, value in step.values.items():
            referent(steps, number, value)
            if docs.input(step.call, name) is None:
                raise Rejected(f"{step.call} takes no `{name}`")
        return
    if not resource or step.call not in (resource.create, resource.delete, *resource.updates):
        raise Rejected(f"{step.call} is not a create, update or delete of one row")
    if docs.withheld(step.call):
        raise Rejected(f"{step.call} is withheld")
    if step.call != resource.create and not _is_made(resource, steps[:number]):
        raise Rejected(f"{step.call} would touch a row that no earlier step made")
    for name, value in step.values.items():
        if (earlier := referent(steps, number, value)) is None:
            check_value(docs, step.call, name, value)
            continue
        source, field = docs.resource_of(steps[earlier[0]].call), docs.form(step.call).get(name)
        if not (source and _is_made(source, steps[earlier[0] : earlier[0] + 1])):
            raise Rejected(f"{value!r} would be written, and is not from a row that an earlier step made")
        is_link = field and field.reference == source.name and dotted.last(earlier[1]) in (*source.key, "id")
        if not field or bodies.is_key(name, resource) or (field.reference and not is_link):
            raise Rejected(f"`{name}` cannot take {value!r}")


def _is_made(resource: Resource, steps: tuple[Step, ...]) -> bool:
    return any(each.call == resource.create for each in steps)

"""Valid request bodies, repaired from the server's own validation errors."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field, replace

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.contract.model.resource import Resource
from skeptic.contract.schema import Schema
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.english import naming
from skeptic.ledger.exchange import Exchange
from skeptic.rig import answers, leads
from skeptic.rig.values import Values, text_shape
from skeptic.targets.custody.replies import marks_in

_LABELS = ("name", "title", "subject", "label", "summary", "description", "note", "notes", "body", "text", "comment")
_QUOTED = re.compile(r"""[^\s'"`“”()\[\],]+""")
_SAMPLE_MARK = "skpaaaaaaaaa"


@dataclass
class Recipe:
    """What has been learned about making a row of one resource."""

    needed: list[str] = field(default_factory=list)  # demanded though the schema calls them optional
    unusable: set[str] = field(default_factory=set)  # optional fields whose made-up values are refused
    mute: set[str] = field(default_factory=set)  # fields whose mark no read shows
    style: dict[str, int] = field(default_factory=dict)  # which of a field's options is accepted
    fixed: dict[str, Json] = field(default_factory=dict)
    answers: dict[str, Json] = field(default_factory=dict)  # from a review, for when the field is sent
    repeated: list[str] = field(default_factory=list)  # answered fields that an update demands again
    taught: dict[str, Schema] = field(default_factory=dict)  # what a field takes, where its own schema does not say
    unlisted: dict[str, Field] = field(default_factory=dict)  # demanded though the form does not have them
    studied: bool = False

    def as_taught(self, field: Field) -> Field:
        return replace(field, schema=self.taught[field.path]) if field.path in self.taught else field


def carriers(docs: Docs, operation: str, recipe: Recipe) -> list[Field]:
    """The fields that can carry a mark, best first."""
    values = Values(docs, operation)

    def carries(each: Field) -> bool:
        if (
            each.schema.type != "string"
            or each.reference
            or each.path in (*recipe.unusable, *recipe.fixed, *recipe.mute)
        ):
            return False
        if each.path in recipe.answers:
            return answers.is_form(recipe.answers[each.path])
        options = values.options(recipe.as_taught(each), 0, _SAMPLE_MARK)
        return _SAMPLE_MARK in str(options[min(recipe.style.get(each.path, 0), len(options) - 1)]).lower()

    def rank(each: Field) -> tuple[bool, bool, int]:
        last = (naming.words(each.name) or ("",))[-1]
        return not each.required, bool(text_shape(each)), _LABELS.index(last) if last in _LABELS else len(_LABELS)

    return sorted((each for each in docs.form(operation).values() if carries(each) and not each.is_state), key=rank)


def editable(docs: Docs, operation: str, recipe: Recipe) -> list[Field]:
    """The text fields that an update can change without moving the row."""
    resource = docs.resource_of(operation)
    return [each for each in carriers(docs, operation, recipe) if resource and not is_key(each.path, resource)]


def is_key(path: str, resource: Resource) -> bool:
    return identity.row_field(path, resource) in resource.key


def assemble(
    docs: Docs, operation: str, values: dict[str, Json], turn: int, mark: str, *, wrapped: bool = True
) -> Json:
    """The body with these values at their paths. An ABSENT value stays out, even when the schema requires it."""
    described, resource = docs.operations[operation].body, docs.resource_of(operation)
    if described is None:
        return ABSENT
    body: Json = {resource.wrapper: {}} if wrapped and resource and resource.wrapper else {}
    for path, value in values.items():
        body = dotted.put(body, path, value)
    body = Values(docs, operation).complete(body, described.schema, turn, mark)
    for path in (path for path, value in values.items() if value is ABSENT):
        body = dotted.put(body, path, ABSENT)
    return body


def blamed(refusal: Exchange, fields: list[Field]) -> list[Field]:
    """The fields that an error names."""
    text = json.dumps(_without_echo(refusal.body), default=str)
    return [each for each in fields if naming.named_in(each.name, text)]


def quoted(refusal: Exchange, fields: list[Field]) -> list[Field]:
    """The field whose value an error repeats, if it is one alone. That says more than a name, which may be any word."""
    said = {word for _, text in leads.messages(refusal.body) for word in _QUOTED.findall(text)}

    def is_repeated(value: Json) -> bool:
        inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        return bool(marks_in(value)) and value in said if isinstance(value, str) else any(map(is_repeated, inside))

    found = [each for each in fields if is_repeated(dotted.get(refusal.call.body, each.path))]
    return found if len(found) == 1 else []


def singled_out(refusal: Exchange, fields: list[Field]) -> list[Field]:
    """The one field that an error names, or each that has a message of its own."""
    named = blamed(refusal, fields)
    places = {name for about, _ in leads.messages(refusal.body) for name in about}
    return named if len(named) == 1 else [each for each in named if each.name in places]


def _without_echo(error: Json) -> Json:
    """The error's messages, without its member names or the copy of the request that some validators add."""
    if isinstance(error, list):
        return [_without_echo(item) for item in error]
    if not isinstance(error, dict):
        return error
    plain = (
        "message",
        "error",
        "errors",
        "code",
        "detail",
        "details",
        "type",
        "title",
        "status",
        "name",
        "description",
    )
    kept = {name: item for name, item in error.items() if name not in ("input", "body", "url", "info", "request")}
    return [_without_echo(item) for item in kept.values()] + [name for name in kept if name not in plain]

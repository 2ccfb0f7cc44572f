"""The fields that a write takes."""

from __future__ import annotations

import re
from dataclasses import dataclass

from skeptic.contract.model.resource import Resource
from skeptic.contract.operations import Operation
from skeptic.contract.schema import Schema
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english import naming

_SECRET = re.compile(r"password|passphrase|secret|token|apikey|credential")
_NOT_THE_CALLERS = re.compile(
    r"(?is)(?!.*\b(if|when|unless|otherwise|defaults?|omit\w*)\b)"
    r".*\b(set|assigned|generated|filled in|populated)( automatically)? by the (server|system)\b"
)
_STATE = re.compile(
    r"(is)?(archived?|active|inactive|status|state|stage|phase|lifecycle|standing|hidden|published|visib\w+|deleted"
    r"|draft|closed|enabled|disabled"
    r"|locked|suspended|retired|void(ed)?|cancell?ed|discontinued|trashed|withdrawn|done|completed|listed)"
)
# For a row with no declared fields, so that there is something to mark, change and sort by.
_INVENTED = {
    "skeptic_name": {"type": "string"},
    "skeptic_note": {"type": "string"},
    "skeptic_rank": {"type": "integer"},
}


@dataclass(frozen=True)
class Field:
    path: str
    schema: Schema
    required: bool
    reference: str | None = None
    invented: bool = False
    is_entry: bool = False  # of a map; it is the map that the docs name, and may require

    @property
    def name(self) -> str:
        return dotted.last(self.path.rpartition(".")[0] if self.is_entry else self.path)

    @property
    def is_text(self) -> bool:
        """Any string will do, as far as the schema says."""
        schema = self.schema
        return schema.type == "string" and not (schema.enum or schema.pattern or schema.format or self.reference)

    @property
    def is_state(self) -> bool:
        """Likely to change where a row shows and what may be done with it."""
        # A flag that is named by a participle (shelved, pinned) says what was done to the row.
        is_done_to = self.schema.type == "boolean" and re.fullmatch(r"(is)?[a-z]{3,}ed", naming.joined(self.name))
        is_one_word = len([word for word in naming.words(self.name) if word != "is"]) == 1
        return bool(is_done_to and is_one_word) or (is_state(self.name) and self.schema.type in ("boolean", "string"))

    @property
    def is_version(self) -> bool:
        return bool(
            re.fullmatch(r"(lock|row|expected|if|base|current)?(version|revision|rev|etag)", naming.joined(self.name))
        )


def is_state(name: str) -> bool:
    return _STATE.fullmatch(naming.joined(name)) is not None


def form_of(operation: Operation, resource: Resource) -> dict[str, Field]:
    """The fields that Skeptic may fill, by dotted path. Optional secrets and ids of unknown things are left out."""
    if operation.body is None:
        return {}
    body = operation.body.schema
    body = body.alternatives[resource.branch % len(body.alternatives)] if body.alternatives else body
    form = {}
    linked = {path: found for path in resource.references if "." in path and (found := body.at(path))}
    owners = tuple(path.removesuffix(".id").removesuffix(".data") + "." for path in linked if path.endswith(".id"))
    plain = {path: schema for path, schema in body.fields().items() if not f"{path}.".startswith(owners)}
    for path, schema in (plain | linked).items():
        field = Field(path, schema, _required(body, path, resource.wrapper), resource.references.get(path))
        unknown_id = not field.reference and naming.singular((naming.words(field.name) or ("",))[-1]) in naming.ID_WORDS
        shunned = schema.deprecated or unknown_id or _SECRET.search(naming.joined(field.name))
        shunned = shunned or re.match(r"(?i)\W*deprecated", schema.description)
        shunned = shunned or _NOT_THE_CALLERS.match(f"{schema.get('title', '')} {schema.description}")
        is_refused = operation.key == resource.create and resource.surprises.get(path) == "unknown"
        if path != resource.wrapper and not (schema.read_only or is_refused) and (field.required or not shunned):
            field = _entry(field, examples_at(operation, path)) or field
            form[field.path] = field
    row = body.at(resource.wrapper) if resource.wrapper else body
    is_open = row and not row.closed and (not row.properties or row.get("additionalProperties") is not None)
    if is_open and not any(field.is_text and field.path.startswith(resource.wrapper) for field in form.values()):
        for name, node in _INVENTED.items():
            path = f"{resource.wrapper}.{name}".lstrip(".")
            form[path] = Field(path, Schema(node), required=False, invented=True)
    return form


def without_loose(form: dict[str, Field], create: Operation) -> dict[str, Field]:
    """An update's fields, less those whose build only the create states. Any value may be stored, and spoil the row."""
    body = create.body.schema if create.body else Schema({})
    return {path: each for path, each in form.items() if each.required or not _is_looser(each.schema, body.at(path))}


def _is_looser(own: Schema, strict: Schema | None, depth: int = 0) -> bool:
    if strict is None or depth > 3 or own.properties:
        return False
    if own.type == "string":
        return bool(strict.pattern and not (own.pattern or own.enum))
    if any(each.required for each in (strict, *strict.alternatives)):
        return not own.alternatives
    inner = _inside(strict)
    return inner is not None and _is_looser(_inside(own) or Schema({}), inner, depth + 1)


def _inside(schema: Schema) -> Schema | None:
    """That of a list's items, or of a map's values."""
    values = schema.get("additionalProperties")
    return schema.view(values, schema.source("additionalProperties")) if isinstance(values, dict) else schema.items


def examples_at(operation: Operation, path: str) -> list[Json]:
    """What the examples of a field, of the objects around it and of the whole body have at its place."""
    if operation.body is None:
        return []
    names, found = path.split("."), []
    for cut in range(len(names), -1, -1):
        schema = operation.body.schema.at(".".join(names[:cut]))
        found += [dotted.get(each, ".".join(names[cut:])) for each in (schema.examples if schema else ())]
    found.append(dotted.get(operation.body.example, path))
    return [each for each in found if each is not dotted.ABSENT and each is not None]


def is_of_texts(schema: Schema) -> bool:
    """Whether it is a map whose values are all text."""
    values = schema.get("additionalProperties")
    return not schema.properties and isinstance(values, dict) and schema.view(values, "").type == "string"


def _entry(field: Field, examples: list[Json]) -> Field | None:
    """A map of texts may take only certain keys, such as languages. The first in its example stands for it."""
    schema, key = field.schema, next((key for each in examples if isinstance(each, dict) for key in each), "")
    if not (is_of_texts(schema) and re.fullmatch(r"[A-Za-z][\w-]*", key)):
        return None
    entry = schema.view(schema.get("additionalProperties"), schema.source("additionalProperties"))
    return Field(f"{field.path}.{key}", entry, field.required, is_entry=True)


def _required(body: Schema, path: str, wrapper: str) -> bool:
    schema: Schema | None = body
    for name in path.split("."):
        if schema is None or (name not in schema.required and name != wrapper):
            return False
        schema = schema.properties.get(name)
    return True

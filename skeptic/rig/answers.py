"""The values that a review gave for a body. Each is a guess, and is given up if it stands in the way."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from skeptic.contract import hazards
from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.contract.model.resource import Resource
from skeptic.contract.schema import Schema
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.ledger.store import Ledger
from skeptic.targets.custody.replies import is_random

MARK = "{mark}"  # in a text, it stands for new letters of Skeptic's own
_UNUSED = "answer_unused"
_NOBODY = (MARK, f"{MARK}@example.com")
_WORD = re.compile(r"[A-Za-z0-9]+")


def is_form(value: Json) -> bool:
    return MARK in json.dumps(value)


def filled(value: Json, mark: str) -> Json:
    return json.loads(json.dumps(value).replace(MARK, mark))


def given(docs: Docs, name: str) -> tuple[dict[str, Json], dict[str, Json]]:
    """A resource's values that are sent as they are, and those that are only tried."""
    values = dict(dotted.leaves(docs.settings.resources.get(name, {}).get("body", {})))
    tried = {
        path: value
        for path, value in values.items()
        if is_form(value) or docs.settings.is_tentative("resources", name, "body", path)
    }
    return {path: value for path, value in values.items() if path not in tried}, tried


def by_field(docs: Docs, resource: Resource, values: dict[str, Json]) -> dict[str, Json]:
    """The members of an object whose build the docs leave open are one answer, for that object."""
    paths = [path for key in _writes(docs, resource) for path in docs.form(key)]
    found: dict[str, Json] = {}
    for path, value in values.items():
        outer = next((each for each in paths if path not in paths and path.startswith(f"{each}.")), None)
        if outer:
            value = dotted.put(found.get(outer, {}), path.removeprefix(f"{outer}."), value)
        found[outer or path] = value
    return found


def _writes(docs: Docs, resource: Resource) -> list[str]:
    return [each for each in (resource.create, *resource.updates) if each and each in docs.operations]


def field_at(docs: Docs, resource: Resource, path: str) -> Field:
    found = (docs.form(each)[path] for each in _writes(docs, resource) if path in docs.form(each))
    return next(found, None) or Field(path, Schema({}), required=False)


def obstacle(docs: Docs, resource: Resource, path: str, value: Json, *, disposable: bool = False) -> str | None:
    """Why the value is not sent, as far as the docs alone can tell. The gate has the last word."""
    field, texts = field_at(docs, resource, path), re.findall(r"[\w-]+", str(filled(value, "")))
    if field.reference and is_form(value):
        if (create := docs.model.resources[field.reference].create) and not docs.withheld(create):
            return f"`{path}` takes a row of {field.reference}, which Skeptic makes itself"
        if value not in _NOBODY:
            return f"the tentative value of `{path}` may name someone's row"
    is_key = identity.own_name(path, resource) in resource.key and not is_form(value)
    if is_key or (is_random(texts) and not disposable):
        return f"the tentative value of `{path}` may name someone's row"
    if isinstance(value, str) and (sort := hazards.reaches(field, filled(value, "skeptic"))):
        return f"`{path}` would hold {sort} that could reach someone"
    return None


def in_its_place(value: Json) -> str | None:
    """For a text that may not be sent, one that names nobody: the answer still says that the field is wanted."""
    return _NOBODY["@" in value] if isinstance(value, str) and value and value not in _NOBODY else None


def forms_like(value: Json) -> Iterator[Json]:
    """The text with a mark for its first or its last word. One that is accepted gives as many values as are needed."""
    if isinstance(value, list) and value:
        yield from ([each] for each in forms_like(value[0]))
    words = list(_WORD.finditer(value)) if isinstance(value, str) else []
    for word in (words[0], words[-1]) if words[1:] else ():
        yield value[: word.start()] + MARK + value[word.end() :]


def keep_unused(ledger: Ledger, resource: Resource, path: str, why: str) -> None:
    ledger.append(_UNUSED, {"resource": resource.name, "path": path, "why": why})


def unused(ledger: Ledger, since: int) -> dict[tuple[str, str], str]:
    """By resource and field, why an answer was not used as it was given."""
    records = reversed(ledger.records(_UNUSED, after=since))
    return {(each.data["resource"], each.data["path"]): each.data["why"] for each in records}

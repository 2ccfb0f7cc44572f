"""Where a row is in a reply, and which of its fields fill its path."""

from __future__ import annotations

from collections.abc import Iterable

from skeptic.contract.model.paging import ID_NAMES
from skeptic.contract.model.places import with_decoded
from skeptic.contract.model.resource import Resource
from skeptic.contract.operations import Parameter
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english import naming

_WRAPPERS = ("data", "result", "item", "record", "resource", "payload", "object", "entity", "response", "value")
_HANDLES = ("login", "username", "slug", "name", "key", "id")


def wrapper_among(objects: Iterable[str], members: Iterable[str], noun: str) -> str:
    """Of an object's members that are objects, the one that is really the row; "" when it is the row itself."""
    names = list(members)
    if any(naming.joined(name) in ("id", "uuid") for name in names):
        return ""
    wrappers = [name for name in objects if name in _WRAPPERS or naming.noun(name) == noun]
    return wrappers[0] if wrappers and len(names) <= 4 else ""


def envelope_of(body: Json, resource: Resource) -> str:
    if not isinstance(body, dict):
        return ""
    if resource.envelope and isinstance(dotted.get(body, resource.envelope), dict):
        return resource.envelope
    objects = [name for name, item in body.items() if isinstance(item, dict)]
    return wrapper_among(objects, body, naming.noun(resource.name))


def row_in(body: Json, resource: Resource) -> dict[str, Json]:
    """The row in a reply about one row, with whatever stands beside it in the envelope left out."""
    row = dotted.get(body, envelope_of(body, resource))
    return with_decoded(row, resource.places.values()) if isinstance(row, dict) else {}


def own_name(path: str, resource: Resource) -> str:
    """A field of a request, without the wrapper."""
    return path.removeprefix(resource.wrapper + ".") if resource.wrapper else path


def row_field(path: str, resource: Resource) -> str:
    """Where a row shows a field of a request: where it was seen to come back, or else under its own name."""
    name = own_name(path, resource)
    owner = max((each for each in resource.places if f"{name}.".startswith(f"{each}.")), key=len, default=None)
    return name if owner is None else resource.places[owner] + name.removeprefix(owner)


def own_member(name: str) -> str:
    """The member of a row that holds a field. What JSON:API keeps under `attributes` are the row's own members."""
    parts = name.split(".")
    return ".".join(parts[: 2 if parts[0] in ("attributes", "relationships") else 1])


def key_candidates(parameter: Parameter, fields: Iterable[str], noun: str) -> list[str]:
    """The fields (dotted) that may fill a path parameter, likeliest first."""
    by_word = {naming.joined(path): path for path in sorted(fields, key=lambda path: -path.count("."))}
    name = naming.joined(parameter.name)
    bare = name.removeprefix(noun)
    wanted = [name, bare, *(name + handle for handle in _HANDLES)]
    if bare in ("index", "number", "num", "no"):
        wanted += ["number", "index", "iid"]
    if "name" in naming.words(parameter.description)[:3] or (not bare and parameter.schema.type == "string"):
        wanted += ["slug", "name"]
    wanted += [naming.words(parameter.name)[-1]] if naming.words(parameter.name) else []
    wanted += [each for word in ID_NAMES for each in (word, noun + word)]
    return list(dict.fromkeys(by_word[word] for word in wanted if word in by_word))

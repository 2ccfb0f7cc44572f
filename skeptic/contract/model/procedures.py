"""Procedures and writes of a list, presented as the paths that they would have in REST.

`POST /notes.delete {id}` is presented as `DELETE /notes/{id}`, so every experiment on rows works on it, and custody
judges it as it does any delete. `spelling` turns such a call back into the operation's own.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from skeptic.contract.model import paging, paths
from skeptic.contract.model.resource import Model
from skeptic.contract.model.spelling import is_bytes, is_long
from skeptic.contract.operations import Operation, Parameter, Response
from skeptic.contract.schema import Schema
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english import naming

_ROLES = {
    "create": "create add new insert",
    "put": "put set upsert save",
    "update": "update edit modify patch",
    "delete": "delete remove destroy",
    "read": "get read fetch retrieve show describe info lookup",
    "list": "list search query find",
}
_ROLE_OF = {verb: role for role, verbs in _ROLES.items() for verb in verbs.split()}
_METHODS = {"create": "POST", "put": "PUT", "update": "PATCH", "delete": "DELETE", "read": "GET"}
_LAST = re.compile(r"(?P<before>.*)/(?:(?P<thing>[^/{}]+)[.:])?(?P<name>[A-Za-z][\w-]*)/?")
_ADDS = re.compile(r"(?i)\W*(add|creat|insert|upsert)")
_DEEPEST = 3


@dataclass(frozen=True)
class _Procedure:
    operation: Operation
    role: str
    home: str  # the path of its collection

    @property
    def noun(self) -> str:
        return naming.noun(self.home.rpartition("/")[2])

    @property
    def members(self) -> dict[str, Schema]:
        """What it takes, by dotted path."""
        body = self.operation.body
        asked = {each.name: each.schema for each in self.operation.located("query")}
        return asked | (body.schema.fields(depth=2) if body else {})

    @property
    def required(self) -> set[str]:
        body = self.operation.body
        asked = {each.name for each in self.operation.located("query") if each.required}
        return asked | (body.schema.required if body else set())

    def handles(self, noun: str) -> dict[str, str]:
        """The members that could name one such row, by the word for it: `id` for note_id, `key` for key."""
        found: dict[str, str] = {}
        for path, schema in self.members.items():
            outer, _, name = path.rpartition(".")
            word = naming.joined(name)
            is_own = noun == self.noun and (not outer or naming.noun(outer) == noun)
            if schema.type in ("string", "integer") and not schema.enum and (is_own or not outer):
                named = (each for each in paging.ID_NAMES if word == noun + each or (is_own and word == each))
                if handle := next(named, "" if word != noun else "self"):
                    found.setdefault(handle, path)
        return found


def present(operations: Mapping[str, Operation], is_read: Callable[[str], bool]) -> dict[str, Operation]:
    """Those of the operations that have another shape than REST's, in that shape."""
    restful = [each.path for each in operations.values() if each.method in ("PUT", "PATCH", "DELETE")]
    families: dict[tuple[str, str], list[_Procedure]] = defaultdict(list)
    for operation in operations.values():
        each = _procedure(operation, is_read)
        if each and not any(f"{path}/".startswith(f"{each.home}/") for path in restful):
            families[each.home.rpartition("/")[0], each.noun].append(each)
    # One verb at the end of a path, such as /notes/search, is usual in REST too.
    kept = [each for each in families.values() if len({one.role for one in each}) > 1 and _has_handle(each)]
    presented = {each.key: each for family in kept for each in _family(family, [other[0] for other in kept])}
    others = (*_of_lists(operations, is_read), *_put_as_post(operations), *_by_query(operations))
    return presented | {each.key: each for each in others}


def settled(model: Model, presented: Mapping[str, Operation], described: Mapping[str, Operation]) -> Model:
    """What the presentation knows, and the paths alone do not show."""
    for key, operation in presented.items():
        resource, body = model.resource_of(key), described[key].body
        if resource and operation.method == "PUT" and resource.create in (None, key):
            resource.create = key
            named = model.bindings.get(key, {}).values()
            resource.parents = list(dict.fromkeys(name for name, _ in named if name != resource.name))
            if not resource.read:
                resource.key, resource.envelope = [dotted.last(paths.parameters(operation.path)[-1])], ""
        if resource and body and body.schema.type == "array" and key in resource.updates:
            resource.updates.remove(key)  # nothing says what a list does to a row that is there
    return model


def _has_handle(family: list[_Procedure]) -> bool:
    return any(each.handles(each.noun) for each in family if each.role not in ("create", "list"))


def _procedure(operation: Operation, is_read: Callable[[str], bool]) -> _Procedure | None:
    parts = _LAST.fullmatch(operation.path)
    if not parts or operation.method not in ("GET", "POST") or (operation.body and operation.body.schema.items):
        return None
    words = list(naming.words(parts["name"]))
    if "".join(words) == naming.joined(operation.name) and words[0] not in _ROLE_OF:
        # `deleterange` is DeleteRange, and the second word says how it is addressed.
        words = [word for word in naming.words(operation.name) if word in _ROLE_OF][:1] or words
    verb = next((word for word in (words[0], words[-1]) if word in _ROLE_OF), None)
    role, subject = _ROLE_OF.get(verb or "", ""), [word for word in words if word != verb]
    if verb is None and operation.method == "POST" and paging.guess_listing(operation, is_collection=False):
        role, subject = "list", []
    reads = role in ("read", "list")
    if not role or reads != is_read(operation.key) or (not reads and operation.method == "GET"):
        return None
    before, thing = parts["before"], "_".join(subject) or parts["thing"]
    if subject and parts["thing"]:
        return None  # `channels.addGroup` changes a channel that is there
    if not thing:
        before, _, thing = before.rpartition("/")
    thing = re.sub(r"(?<=.)(Service|API)$", "", thing).replace(".", "/")
    return _Procedure(operation, role, f"{before}/{thing}") if thing and "{" not in thing else None


def _family(family: list[_Procedure], others: list[_Procedure]) -> Iterator[Operation]:
    noun, home = family[0].noun, family[0].home
    root, _, name = home.rpartition("/")
    by_role = {each.role: each for each in reversed(family)}
    told = [by_role[role].handles(noun) for role in ("delete", "read", "put") if role in by_role]
    handle = next((word for each in told for word in (*paging.ID_NAMES, "self") if word in each), None)
    # A row that the create and the listing both name is a parent.
    both = [by_role[role] for role in ("create", "list") if role in by_role]
    parents = (other for other in others if other.noun != noun and other.home.rpartition("/")[0] == root)
    parent = next((each for each in parents if len(both) == 2 and all(one.handles(each.noun) for one in both)), None)
    # What the create, the delete and a read all take besides says where the row is, as a namespace does.
    places = _places(by_role)
    # With no delete by the same handle, `profile.set` is a setting and makes no row.
    is_removable = "delete" in by_role and handle in by_role["delete"].handles(noun)
    for each in family:
        if (each is not by_role[each.role] and each.role != "list") or (each.role == "put" and not is_removable):
            continue
        address, path, own = [], f"{root}/{name}", each.handles(noun).get(handle or "")
        if parent and (named := list(each.handles(parent.noun).values())[:1]):
            address, path = named, f"{parent.home}/{{{named[0]}}}/{name}"
        shared = [name for name in places if name in each.members and name not in (*address, own)]
        shared = [name for name in shared if name not in each.handles(noun).values()]
        # One that any of them requires is the user's to give. The others keep their default in every call.
        given = [name for name in shared if any(name in one.required for one in family)]
        unsent = [name for name in shared if name not in given]
        address, path = [*given, *address], "".join(f"/{{{name}}}" for name in given) + path
        if each.role == "list":
            path += "/list" * (each.operation.method == "POST")
            yield _shaped(each, each.operation.method, path, address, [])
        elif each.role == "create":
            yield _shaped(each, "POST", path, address, unsent)
        # Whatever else a delete takes may widen it to a range or a filter, and is never sent.
        elif own and (each.role != "delete" or each.required <= {*address, own.partition(".")[0]}):
            yield _shaped(each, _METHODS[each.role], f"{path}/{{{own}}}", [*address, own], unsent)


def _places(by_role: Mapping[str, _Procedure]) -> list[str]:
    pairs = (("create", "put"), ("delete",), ("read", "list"))
    takers = [next((by_role[role].members for role in roles if role in by_role), {}) for roles in pairs]
    return [name for name, schema in takers[0].items() if schema.type != "boolean" and all(name in t for t in takers)]


def _shaped(procedure: _Procedure, method: str, path: str, address: list[str], unsent: list[str]) -> Operation:
    operation, members = procedure.operation, procedure.members
    parameters = [each for each in operation.parameters if each.name not in (*address, *unsent)]
    body = operation.body and replace(operation.body, schema=_plain(operation.body.schema, [*address, *unsent]))
    if body and address:
        body = replace(body, required=False)  # the address alone makes one
    if method == "DELETE":
        parameters, body = [each for each in parameters if each.location != "query"], None
    elif method == "GET" and body:
        takes, body = body.schema, None
        parameters += [
            Parameter(name, "query", each, name in takes.required, each.description, pointer=each.pointer)
            for name, each in takes.properties.items()
        ]
    parameters += [_in_path(name, members[name]) for name in address]
    return replace(operation, method=method, path=path, parameters=tuple(parameters), body=body)


def _in_path(name: str, schema: Schema) -> Parameter:
    return Parameter(name, "path", _plain(schema, []), True, schema.description, pointer=schema.pointer)


def _plain(schema: Schema, without: list[str]) -> Schema:
    node = _rewritten(schema, without, 0)
    return schema if node is None else schema.view(node, schema.pointer)


def _rewritten(schema: Schema, without: list[str], depth: int) -> dict[str, Json] | None:
    """The schema less these members, with bytes as text and long numbers as numbers. None if that changes nothing."""
    about: dict[str, Json] = {"description": schema.description, "readOnly": schema.read_only}
    if is_bytes(schema) or is_long(schema):
        return {"type": "string" if is_bytes(schema) else "integer", "nullable": schema.nullable, **about}
    changed = {}
    for name, member in schema.properties.items() if depth < _DEEPEST else ():
        inner = [path.partition(".")[2] for path in without if path.startswith(f"{name}.")]
        if (node := _rewritten(member, inner, depth + 1)) is not None:
            changed[name] = node
    if not (changed or without):
        return None
    members = {name: node for name, node in (schema.get("properties", {}) | changed).items() if name not in without}
    more = schema.get("additionalProperties")
    node = {"type": "object", "properties": members, "required": [each for each in members if each in schema.required]}
    return node | about | ({} if more is None else {"additionalProperties": more})


def _of_lists(operations: Mapping[str, Operation], is_read: Callable[[str], bool]) -> Iterator[Operation]:
    """Rows that only a POST of a list makes, made one at a time. A PUT of a list may replace every row, so is left."""
    items = {paths.shape(each.path): each for each in operations.values() if each.method == "GET"}
    for operation in operations.values():
        body, item = operation.body, items.get((*paths.shape(operation.path), paths.HOLE))
        if not (operation.method == "POST" and body and item and body.schema.type == "array"):
            continue
        row = body.schema.items or Schema({"type": "object"})
        if row.type not in ("object", None) or is_read(operation.key) or not _ADDS.match(operation.text):
            continue
        key = paging.id_field(row.required, paths.noun(paths.shape(operation.path)))
        if row.properties and not key:
            yield replace(operation, body=replace(body, schema=row, example=None), responses=_of_one(operation))
        elif key or paths.parameters(operation.path):
            # Where no field is declared, `id` is a guess. If it is wrong, the row goes with its parent.
            name, takes = key or "id", _plain(row, [key]) if key else row
            own = _in_path(name, row.properties.get(name) or Schema({"type": "string"}))
            yield replace(
                operation,
                method="PUT",
                path=f"{operation.path.rstrip('/')}/{{{name}}}",
                parameters=(*operation.parameters, own),
                body=replace(body, schema=takes, example=None, required=False),
                responses=_of_one(operation),
            )


def _put_as_post(operations: Mapping[str, Operation]) -> Iterator[Operation]:
    """A PUT of one row to its collection, where the docs call that a create and there is no POST."""
    there = {(each.method, paths.shape(each.path)) for each in operations.values()}
    for operation in (each for each in operations.values() if each.method == "PUT" and each.body):
        form, takes = paths.shape(operation.path), operation.body.schema.properties if operation.body else {}
        is_collection = form[-1:] != (paths.HOLE,) and ("DELETE", (*form, paths.HOLE)) in there
        is_one_row = takes and paths.noun(form) not in map(naming.noun, takes) and _ADDS.match(operation.text)
        if is_collection and is_one_row and ("POST", form) not in there:
            yield replace(operation, method="POST")


def _by_query(operations: Mapping[str, Operation]) -> Iterator[Operation]:
    """`DELETE /note?id=7`, and what else requires that id at that path."""
    for delete in (each for each in operations.values() if each.method == "DELETE" and not each.path.endswith("}")):
        one = _Procedure(delete, "delete", delete.path.rstrip("/"))
        own = one.handles(one.noun).get("id")
        for operation in operations.values() if own and one.required == {own} else ():
            each = replace(one, operation=operation)
            if own and operation.path == delete.path and operation.method != "POST" and own in each.required:
                yield _shaped(each, operation.method, f"{one.home}/{{{own}}}", [own], [])


def _of_one(operation: Operation) -> dict[str, Response]:
    return {
        status: replace(reply, schema=reply.schema.items or reply.schema)
        if reply.schema and status[0] == "2"
        else reply
        for status, reply in operation.responses.items()
    }

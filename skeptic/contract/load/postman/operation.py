"""One OpenAPI operation from the requests that share a method and a path."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from skeptic.contract.effects import effect
from skeptic.contract.load.openapi import FORM, FROM_EXAMPLES, mapping, words
from skeptic.contract.load.postman import notes
from skeptic.contract.load.postman.addresses import address
from skeptic.contract.load.postman.entries import Entry, description, entries, headers, is_on, value_of
from skeptic.contract.load.postman.requests import Request, request_node
from skeptic.contract.load.postman.shapes import Node, Shapes, example_of, loose_json, merged
from skeptic.contract.load.postman.variables import auth_members, opens_doors
from skeptic.contract.operations import Operation
from skeptic.core.dotted import ABSENT, last
from skeptic.core.secrets import is_credential

_HARM = ("read", "write", "dangerous")
_REQUIRED = re.compile(r"(?i)\W{0,3}required[)\].:*]")
_FORMS = {"urlencoded": FORM, "formdata": "multipart/form-data"}
_TRANSPORT = {"accept", "accept-encoding", "connection", "content-length", "content-type", "host", "user-agent"}

Sent = tuple[Entry, Shapes]  # a request as it is written, and how to read its values


def operation(path: str, group: list[Request]) -> Node:
    def harm(request: Request) -> int:
        alone = Operation(path, request.method, path, summary=request.name, description=request.description)
        return _HARM.index(effect(alone).kind)

    # One address may do several things, and must be treated as the worst of them.
    group = sorted(group, key=lambda each: (-harm(each), not each.successes))
    shown = [each for each in group if each.successes or not each.saved]  # the others are examples of mistakes
    sent = [each for request in shown or group for each in _sent(request)]
    node: Node = {
        "summary": group[0].name,
        "description": "\n\n".join(dict.fromkeys(each.description for each in group if each.description)),
        "tags": list(group[0].folders),
        "parameters": [*_in_path(path, group), *_parameters(sent, {key_name(each) for each in group})],
        "responses": {"2XX": _reply(group)},
        FROM_EXAMPLES: True,
    }
    if not shown and "{" not in path and any(saved.status == 404 for each in group for saved in each.saved):
        node["responses"]["404"] = {"description": ""}
    if group[0].method not in ("GET", "HEAD") and (body := _body(sent)):
        node["requestBody"] = body
    inputs = {each["name"]: each for each in node["parameters"]}
    for media in node.get("requestBody", {}).get("content", {}).values():
        inputs |= dict(_members(media["schema"]))
    node["description"], said = notes.taken_from(node["description"], inputs)
    for name, text in said.items():
        inputs[name]["description"] = f"{inputs[name].get('description', '')}\n\n{text}".strip()
    return {name: value for name, value in node.items() if value}


def _members(schema: Node, prefix: str = "") -> Iterator[tuple[str, Node]]:
    for name, member in schema.get("properties", {}).items():
        yield prefix + name, member
        yield from _members(member, f"{prefix}{name}.")


def key_name(request: Request) -> str:
    """The header or parameter that carries an API key, if the request has one."""
    is_keyed = mapping(request.auth).get("type") == "apikey"
    name = request.variables.filled(auth_members(request.auth, "apikey").get("key", "")) if is_keyed else ""
    return name if Shapes(request.variables).is_name(name) else ""


def own_headers(node: Entry) -> list[Entry]:
    """Without those of the transport, and credentials."""
    found = (each for each in headers(node.get("header")) if each["key"].lower() not in _TRANSPORT)
    return [e for e in found if re.fullmatch(r"[\w-]+", e["key"], re.A) and not is_credential(e["key"], value_of(e))]


def _sent(request: Request) -> Iterator[Sent]:
    for node in (request.node, *(request_node(each.node.get("originalRequest")) for each in request.successes)):
        yield node, Shapes(request.variables)


def _in_path(path: str, group: list[Request]) -> Iterator[Node]:
    for name in re.findall(r"\{([^{}]+)\}", path):
        said = (each.variables.shown(description(each.address.variables.get(name))) for each in group if each.address)
        yield _parameter(name, "path", {"type": "string"}, next(filter(None, said), "")) | {"required": True}


def _parameters(sent: list[Sent], keys: set[str]) -> Iterator[Node]:
    found: dict[tuple[str, str], list[Node]] = {}
    for node, shapes in sent:
        at = address(node.get("url"), shapes.variables, set())
        asked = [each for each in (at.query if at else ()) if not opens_doors(each["key"])]
        for name, schema in _fields(asked, shapes).items():
            found.setdefault(("query", name), []).append(schema)
        for each in own_headers(node):  # a header's value is never kept
            said = shapes.variables.shown(description(each))
            found.setdefault(("header", each["key"]), []).append({"type": "string", "description": said})
    for (place, name), schemas in found.items():
        schema = merged(schemas)
        said = schema.pop("description", "")
        if name not in keys:
            yield _parameter(name, place, schema, said)


def _parameter(name: str, place: str, schema: Node, said: str) -> Node:
    required = {"required": True} if _REQUIRED.match(said) else {}
    return {"name": name, "in": place, "schema": schema} | ({"description": said} if said else {}) | required


def _fields(written: list[Entry], shapes: Shapes) -> dict[str, Node]:
    """A disabled one is an input too: that is how a collection lists those that may be left out."""
    by_name: dict[str, list[Entry]] = {}
    for each in written:
        by_name.setdefault(each["key"], []).append(each)
    fields = {}
    for name, same in by_name.items():
        if not shapes.is_name(name):
            continue
        schema = merged([shapes.of_text(name, value_of(each)) for each in same if value_of(each)]) or {"type": "string"}
        if same[0].get("type") == "file":
            schema = {"type": "string", "format": "binary"}
        elif sum(map(is_on, same)) > 1 or name.endswith("[]"):
            schema = {"type": "array", "items": schema}
        fields[name] = schema | {"description": shapes.variables.shown(next(filter(None, map(description, same)), ""))}
    return fields


def _body(sent: list[Sent]) -> Node:
    found: dict[str, list[Node]] = {}
    for node, shapes in sent:
        body = mapping(node.get("body"))
        mode, raw = words(body.get("mode")), words(body.get("raw"))
        types = (value_of(e) for e in headers(node.get("header")) if e["key"].lower() == "content-type" and is_on(e))
        stated = re.match(r"[a-z]+/[\w.+-]+", next(types, "").lower())
        if not is_on(body):
            continue
        if mode in _FORMS and (fields := _fields(entries(body.get(mode)), shapes)):
            found.setdefault(_FORMS[mode], []).append({"type": "object", "properties": fields})
        elif mode == "raw" and raw:
            value = loose_json(raw)
            schema = shapes.of(value) if value is not ABSENT else {}
            said, members = notes.comments(raw), list(_members(schema))
            counts = Counter(last(name) for name, _ in members)
            for name, member in members:
                if member and last(name) in said and counts[last(name)] == 1:
                    member["description"] = shapes.variables.shown(said[last(name)])
            is_json = schema.get("type") in ("object", "array") or raw.startswith(("{", "["))
            media_type = stated[0] if stated and ("json" in stated[0] or not is_json) else None
            schema = schema if schema.get("type") in ("object", "array") else {}
            found.setdefault(media_type or ("application/json" if is_json else "text/plain"), []).append(schema)
        elif mode == "file":
            found.setdefault("application/octet-stream", []).append({"type": "string", "format": "binary"})
    content = {}
    for media_type, schemas in found.items():
        example = example_of(schemas[0])
        content[media_type] = {"schema": merged(schemas)} | ({} if example is ABSENT else {"example": example})
    return {"content": content} if content else {}


def _reply(group: list[Request]) -> Node:
    saved = [(each, Shapes(request.variables, keeps_values=False)) for request in group for each in request.successes]
    schema = merged([shapes.of(each.body) for each, shapes in saved if isinstance(each.body, dict | list)])
    names = (header["key"] for each, _ in saved for header in headers(each.node.get("header")))
    of_paging = {name: {"schema": {"type": "string"}} for name in names if re.search(r"(?i)^link$|total|next", name)}
    reply: Node = {"description": ""} | ({"headers": of_paging} if of_paging else {})
    return reply | {"content": {"application/json": {"schema": schema}}} if schema else reply

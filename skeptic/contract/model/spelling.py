"""Between a call of a presented operation and what its own description has on the wire."""

from __future__ import annotations

import base64
from collections.abc import Callable, Mapping

from skeptic.contract.model import paths
from skeptic.contract.operations import Operation
from skeptic.contract.schema import Schema
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json

_Inputs = dict[str, Json]


def is_bytes(schema: Schema) -> bool:
    return schema.type == "string" and (schema.format == "byte" or schema.get("contentEncoding") == "base64")


def is_long(schema: Schema) -> bool:
    return schema.type == "string" and schema.format in ("int64", "uint64")


def request(
    operation: Operation, path: Mapping[str, Json], query: Mapping[str, Json], body: Json
) -> tuple[_Inputs, _Inputs, Json]:
    """The path, query and body that are sent. Raises ValueError for an empty address, which may mean every row."""
    own, takes = paths.parameters(operation.path), operation.body.schema if operation.body else None
    moved = {name: value for name, value in path.items() if name not in own}
    if empty := [name for name, value in moved.items() if value is ABSENT or not value]:
        raise ValueError(f"`{empty[0]}` of {operation.key} is missing or empty.")
    asked: _Inputs = {}
    for name, value in {**query, **moved}.items():
        if (parameter := operation.parameter(name)) or takes is None:
            asked[name] = _mapped(parameter.schema if parameter else None, value, _encoded)
        elif body is ABSENT or isinstance(body, dict):
            body = dotted.put({} if body is ABSENT else body, name, value)
        else:
            raise ValueError(f"The body of {operation.key} has no place for `{name}`.")
    if takes and takes.type == "array" and body is not ABSENT:
        body = [body]
    return {name: path[name] for name in own if name in path}, asked, _mapped(takes, body, _encoded)


def reply(operation: Operation, body: Json) -> Json:
    """A successful reply with its bytes as text, and with the empty lists that it left out."""
    result = operation.result
    body = _mapped(result, body, _decoded)
    if operation.body and operation.body.schema.type == "array" and isinstance(body, list) and len(body) == 1:
        return body[0]
    if result is None or not isinstance(body, dict) or not set(body) <= set(result.properties):
        return body
    lists = [name for name, each in result.properties.items() if each.items and each.items.properties]
    return body | {name: [] for name in lists if name not in body and name not in result.required}


def _mapped(schema: Schema | None, value: Json, change: Callable[[Schema, Json], Json]) -> Json:
    if schema is None:
        return value
    if isinstance(value, dict):
        return {name: _mapped(schema.properties.get(name), item, change) for name, item in value.items()}
    if isinstance(value, list):
        return [_mapped(schema.items, item, change) for item in value]
    return change(schema, value)


def _encoded(schema: Schema, value: Json) -> Json:
    if is_bytes(schema) and isinstance(value, str):
        return base64.b64encode(value.encode("utf-8", "surrogatepass")).decode()
    return str(value) if is_long(schema) and type(value) is int else value


def _decoded(schema: Schema, value: Json) -> Json:
    if not (is_bytes(schema) and isinstance(value, str)):
        return value
    try:
        return base64.b64decode(value, validate=True).decode("utf-8", "backslashreplace")
    except ValueError:
        return value

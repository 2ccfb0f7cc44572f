"""A schema cut loose from its description."""

from __future__ import annotations

import re

from skeptic.contract import pointers
from skeptic.contract.dialects import Scope, allow_null, modernise
from skeptic.core.dotted import Json

_ONE = {"items", "additionalProperties", "not", "contains", "propertyNames", "if", "then", "else"}
_MANY = {"allOf", "anyOf", "prefixItems"}
_NAMED = {"properties", "patternProperties", "dependentSchemas"}
_PLAIN = {
    *("type", "enum", "const", "format", "pattern", "required", "dependentRequired", "uniqueItems", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems"),
    *("minProperties", "maxProperties", "contentMediaType", "contentEncoding"),
    *("title", "description", "default", "examples", "readOnly", "writeOnly", "deprecated"),
}


def standalone(node: dict[str, Json], scope: Scope) -> dict[str, Json]:
    names: dict[str, str] = {}
    waiting: list[str] = []

    def name_for(reference: str) -> str:
        if reference not in names:
            name = re.sub(r"[^A-Za-z0-9_.-]", "_", reference.rpartition("/")[2]) or "root"
            while name in names.values():
                name += "_"
            names[reference] = name
            waiting.append(reference)
        return names[reference]

    def convert(raw: Json) -> Json:
        if isinstance(raw, bool):
            return raw
        own, nullable = modernise(raw)
        result = {keyword: value for keyword, value in own.items() if keyword in _PLAIN}
        for keyword, value in own.items():
            if keyword in _ONE:
                result[keyword] = convert(value)
            elif keyword in _MANY and value:
                result[keyword] = [convert(each) for each in value]
            elif keyword in _NAMED and isinstance(value, dict):
                result[keyword] = {name: convert(each) for name, each in value.items()}
        if (reference := pointers.reference_of(own)) is not None:
            result["$ref"] = "#/$defs/" + name_for(reference)
        if nullable and result.keys() & {"$ref", "allOf", "anyOf"}:
            return {"anyOf": [result, {"type": "null"}]}
        return allow_null(result) if nullable else result

    root: dict[str, Json] = convert(node)
    while waiting:
        reference = waiting.pop()
        root.setdefault("$defs", {})[names[reference]] = convert(scope.target(reference))
    return root

"""Schemas of every dialect, rewritten as JSON Schema 2020-12 with references and allOf folded in."""

from __future__ import annotations

import json
import math
import re
from dataclasses import dataclass, field

from skeptic.contract import pointers
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import InputError

_TYPES = {name: name for name in ("string", "integer", "number", "boolean", "array", "object", "null")}
_TYPES |= {"int": "integer", "long": "integer", "float": "number", "double": "number", "bool": "boolean"}
_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_SHAPES: dict[str, type] = {
    **dict.fromkeys(("description", "title", "format", "pattern"), str),
    **dict.fromkeys(("required", "enum", "allOf", "anyOf", "oneOf", "prefixItems"), list),
    **dict.fromkeys(("properties", "patternProperties"), dict),
    **dict.fromkeys(("readOnly", "writeOnly", "deprecated", "uniqueItems"), bool),
}
MOST_OVERLAPS = 200_000
_DEEPEST = 60  # references and allOfs within each other


def is_number(value: Json) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < math.inf


def types_of(node: dict[str, Json]) -> list[str]:
    """The declared types, without null."""
    declared = node.get("type", [])
    return [name for name in ([declared] if isinstance(declared, str) else declared) if name != "null"]


def _unquoted(value: Json) -> Json:
    """Generators often put a number or a boolean in quotes."""
    if isinstance(value, str) and re.fullmatch(r"true|false|-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,17})?", value):
        return json.loads(value)
    return value


def modernise(raw: Json) -> tuple[dict[str, Json], bool]:
    """One node's own keywords, without malformed ones, and whether it says that null is allowed."""
    if not isinstance(raw, dict):
        return ({"not": {}} if raw is False else {}), False
    node: dict[str, Json] = {name: value for name, value in raw.items() if isinstance(value, _SHAPES.get(name, object))}
    nullable = any([node.pop(name, None) in (True, "true") for name in ("nullable", "x-nullable")])  # noqa: C419
    declared = node.pop("type", [])
    names = [str(name).lower() if name else "null" for name in (declared if isinstance(declared, list) else [declared])]
    if declared and all(name in _TYPES for name in names):
        nullable |= "null" in names
        types = list(dict.fromkeys(_TYPES[name] for name in names if name != "null")) or ["null"]
        node["type"] = types[0] if len(types) == 1 else types
    elif declared == "file":
        node |= {"type": "string", "format": "binary"}
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if node.get(exclusive) is True:
            node[exclusive] = node.pop(bound, None)
    for name in (*_UPPER, *_LOWER, "multipleOf"):
        if name in node and not is_number(node[name]):
            number = _unquoted(node.pop(name))
            node |= {name: number} if is_number(number) else {}
    if "default" in node and node.get("type") in ("integer", "number", "boolean"):
        node["default"] = _unquoted(node["default"])
    if "const" in node:
        node["enum"] = [node["const"]]
    if "enum" in node:
        nullable |= None in node["enum"]
        if not node["enum"]:
            del node["enum"]
    if "required" in node:
        node["required"] = list(dict.fromkeys(name for name in node["required"] if isinstance(name, str)))
    if isinstance(node.get("items"), list):
        node["prefixItems"] = node.pop("items")
    if "oneOf" in node:  # descriptions say oneOf of branches that overlap
        node.setdefault("anyOf", node.pop("oneOf"))
    examples = [node.pop(name) for name in ("example", "x-example") if name in node]
    listed = node.pop("examples", None)
    if isinstance(listed, dict):
        listed = [each["value"] for each in listed.values() if isinstance(each, dict) and "value" in each]
    if examples := examples + (listed if isinstance(listed, list) else []):
        node["examples"] = examples
    return node, nullable


def allow_null(node: dict[str, Json]) -> dict[str, Json]:
    node = dict(node)
    if types := types_of(node):
        node["type"] = [*types, "null"]
    if "enum" in node:
        node.pop("const", None)
        node["enum"] = [*(value for value in node["enum"] if value is not None), None]
    return node


@dataclass
class Merged:
    node: dict[str, Json] = field(default_factory=dict)
    nullable: bool = False
    name: str | None = None
    descriptions: list[str] = field(default_factory=list)
    # The pointer of each keyword, and of each property under "properties/NAME".
    origins: dict[str, str] = field(default_factory=dict)

    def absorb(self, other: Merged, *, tighten: bool) -> None:
        """Add another schema's keywords. Ours win, except that allOf keeps the tighter of two bounds."""
        self.nullable |= other.nullable
        self.name = self.name or other.name
        self.descriptions = list(dict.fromkeys(self.descriptions + other.descriptions))
        self.origins = other.origins | self.origins
        for keyword, theirs in other.node.items():
            ours: Json = self.node.setdefault(keyword, theirs)
            if ours is theirs:
                continue
            if keyword == "required":
                self.node[keyword] = list(dict.fromkeys(ours + theirs))
            elif keyword == "properties":
                self.node[keyword] = ours | {name: _both(ours.get(name, each), each) for name, each in theirs.items()}
            elif keyword == "items":
                self.node[keyword] = _both(ours, theirs)
            elif tighten and ((keyword in _UPPER and theirs < ours) or (keyword in _LOWER and theirs > ours)):
                self.node[keyword], self.origins[keyword] = theirs, other.origins[keyword]
            elif tighten and keyword == "enum":
                self.node[keyword] = [value for value in ours if value in theirs] or ours + theirs


def _both(first: Json, second: Json) -> Json:
    return first if first is second else {"allOf": [first, second]}


class Scope:
    """The document that references point into. Each node is merged once."""

    def __init__(self, document: Json, root: Json) -> None:
        self._documents = (document, root)  # a tool's schema points into itself, wherever it is kept
        self._overlaps = 0
        self._merged: dict[int, tuple[Json, Merged]] = {}

    def target(self, reference: str) -> Json:
        found = (pointers.target(document, reference) for document in self._documents)
        return next((each for each in found if isinstance(each, dict | bool)), ABSENT)

    def merge(self, raw: Json, pointer: str, depth: int = 0) -> Merged:
        if depth > _DEEPEST:
            return Merged()
        if id(raw) not in self._merged:
            self._merged[id(raw)] = (raw, Merged())  # what a cycle finds; holding the node keeps its id unique
            self._merged[id(raw)] = (raw, self._merge(raw, pointer, depth + 1))
        return self._merged[id(raw)][1]

    def _merge(self, raw: Json, pointer: str, depth: int) -> Merged:
        node, nullable = modernise(raw)
        origins = {keyword: pointers.join(pointer, keyword) for keyword in node}
        if isinstance(raw, dict):
            for keyword in origins.keys() - raw.keys():
                spelt = {"anyOf": "oneOf", "enum": "const"}.get(keyword)
                origins[keyword] = pointers.join(pointer, spelt) if spelt else pointer
        origins |= {f"properties/{n}": pointers.join(pointer, "properties", n) for n in node.get("properties", {})}
        description = node.get("description", "").strip()
        merged = Merged(node, nullable, None, [description] if description else [], origins)
        parts, branches = node.pop("allOf", []), node.pop("anyOf", [])
        self._add_union(merged, branches, depth)
        if (reference := pointers.reference_of(node)) is not None:
            del node["$ref"]
            place = pointers.of_reference(reference)
            merged.name = (pointers.split(place) or [""])[-1] or None
            self._absorb(merged, self.merge(self.target(reference), place, depth), tighten=False)
        for index, part in enumerate(parts):
            self._absorb(merged, self.merge(part, pointers.join(pointer, "allOf", index), depth), tighten=True)
        return merged

    def _absorb(self, merged: Merged, other: Merged, *, tighten: bool) -> None:
        # A property that both declare becomes a new allOf, so a few schemas can multiply without end.
        self._overlaps += len(merged.node.get("properties", {}).keys() & other.node.get("properties", {}).keys())
        if self._overlaps > MOST_OVERLAPS:
            raise InputError(
                f"The description's allOfs declare properties again more than the limit of {MOST_OVERLAPS:,} times. "
                "Flatten them, or narrow the description with --include."
            )
        merged.absorb(other, tighten=tighten)

    def _add_union(self, merged: Merged, branches: list[Json], depth: int) -> None:
        views = [
            self.merge(branch, pointers.join(merged.origins["anyOf"], index), depth)
            for index, branch in enumerate(branches)
        ]
        merged.nullable |= any(view.nullable for view in views)
        real = [view for view in views if not is_null(view)]
        if len(real) == 1:
            self._absorb(merged, real[0], tighten=False)
        elif real and all("const" in view.node for view in real):  # an enum whose values have titles
            merged.node.setdefault("enum", [view.node["const"] for view in real])
            merged.origins.setdefault("enum", merged.origins["anyOf"])
        elif real:
            merged.node["anyOf"] = branches


def is_null(merged: Merged) -> bool:
    return merged.node.get("type") == "null" or merged.node.get("enum") == [None]

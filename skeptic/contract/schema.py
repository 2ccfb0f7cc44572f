"""One view of a schema, whichever dialect it was written in. Lazy, so cycles and huge descriptions cost nothing."""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from skeptic.contract import pointers
from skeptic.contract.dialects import Merged, Scope, allow_null, is_null, types_of
from skeptic.contract.standalone import standalone
from skeptic.core.dotted import ABSENT, Json

if TYPE_CHECKING:
    from jsonschema_rs import Validator

Keyword = Literal["type", "required", "enum", "format"]
Path = tuple[str | int, ...]

MOST_FIELDS = 5000  # past this, `fields` stops descending
_DEEPEST_VALUE = 64
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}


@dataclass(frozen=True)
class Violation:
    path: Path
    keyword: Keyword
    expected: Json  # the type, the missing name, the legal values or the format
    found: Json  # the value; None for a missing member


class Schema:
    """`Schema({})` allows anything. Without a document, references point into the node itself."""

    def __init__(self, node: Json, document: Json = None, pointer: str = "") -> None:
        self.pointer = pointer
        self._raw = node
        self._scope = Scope(document, node)

    def view(self, node: Json, pointer: str) -> Schema:
        """Another schema of the same document, sharing the work done so far."""
        schema = Schema(node, pointer=pointer)
        schema._scope = self._scope
        return schema

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Schema) and self.pointer == other.pointer and self._raw == other._raw

    def __hash__(self) -> int:
        return hash(self.pointer)

    def __deepcopy__(self, memo: object) -> Schema:
        return self  # it never changes, and holds the whole document

    def __repr__(self) -> str:
        return f"Schema({self.name or self.type or 'anything'} at {self.pointer!r})"

    @cached_property
    def _merged(self) -> Merged:
        return self._scope.merge(self._raw, self.pointer)

    @cached_property
    def _node(self) -> dict[str, Json]:
        return allow_null(self._merged.node) if self.nullable else self._merged.node

    def get(self, keyword: str, default: Json = None) -> Json:
        return self._node.get(keyword, default)

    def source(self, keyword: str) -> str:
        """The pointer of the place that states the keyword, which may lie behind a reference."""
        return self._merged.origins.get(keyword, self.pointer)

    @cached_property
    def type(self) -> str | None:
        types: set[str | None] = set(types_of(self._node))
        if not types and "anyOf" in self._node:
            types = {branch._own_type() for branch in self.alternatives}
        elif not types:
            return self._own_type()
        return _common(types)

    def _own_type(self) -> str | None:
        if types := types_of(self._node):
            return _common(set(types))
        if self.enum:
            return _common({_JSON_TYPES.get(type(value)) for value in self.enum})
        if "properties" in self._node or "additionalProperties" in self._node:
            return "object"
        return "array" if "items" in self._node else None

    @property
    def nullable(self) -> bool:
        return self._merged.nullable

    @property
    def name(self) -> str | None:
        return self._merged.name

    @property
    def description(self) -> str:
        return "\n\n".join(self._merged.descriptions)

    @property
    def format(self) -> str | None:
        return self._node.get("format")

    @property
    def pattern(self) -> str | None:
        return self._node.get("pattern")

    @cached_property
    def properties(self) -> dict[str, Schema]:
        declared = self.get("properties", {})
        return {name: self.view(node, self.source(f"properties/{name}")) for name, node in declared.items()}

    @cached_property
    def required(self) -> frozenset[str]:
        return frozenset(self.get("required", ()))

    @cached_property
    def items(self) -> Schema | None:
        return self.view(self._node["items"], self.source("items")) if "items" in self._node else None

    @cached_property
    def enum(self) -> list[Json] | None:
        return [value for value in self.get("enum", ()) if value is not None] or None

    @property
    def default(self) -> Json:
        return self.get("default", ABSENT)

    @property
    def examples(self) -> list[Json]:
        return list(self.get("examples", ()))

    @cached_property
    def alternatives(self) -> list[Schema]:
        """The branches of a real union, each with the keywords that stand beside the union."""
        union = self.get("anyOf")
        if union is None:
            types = types_of(self._node)
            branches = [Merged({"type": name}) for name in types] if len(types) > 1 else []
            return [self._branch(branch, self.pointer) for branch in branches]
        places = [pointers.join(self.source("anyOf"), index) for index in range(len(union))]
        merged = [(self._scope.merge(node, place), place) for node, place in zip(union, places, strict=True)]
        return [self._branch(branch, place) for branch, place in merged if not is_null(branch)]

    def _branch(self, branch: Merged, pointer: str) -> Schema:
        merged = Merged()
        merged.absorb(branch, tighten=True)
        merged.absorb(self._merged, tighten=True)
        if merged.node.get("anyOf") is self.get("anyOf"):  # also when the branch inherits from the union
            merged.node.pop("anyOf", None)
        schema = self.view(merged.node, pointer)
        schema._merged = merged
        return schema

    @property
    def closed(self) -> bool:
        refuses = self.get("additionalProperties", self.get("unevaluatedProperties")) is False
        return refuses and not self.get("patternProperties")

    @property
    def read_only(self) -> bool:
        return bool(self.get("readOnly"))

    @property
    def write_only(self) -> bool:
        return bool(self.get("writeOnly"))

    @property
    def deprecated(self) -> bool:
        return bool(self.get("deprecated"))

    @property
    def minimum(self) -> int | float | None:
        """The lowest value allowed. A fraction above an exclusive bound has none."""
        return self._edge("minimum", "exclusiveMinimum", -1)

    @property
    def maximum(self) -> int | float | None:
        return self._edge("maximum", "exclusiveMaximum", 1)

    def _edge(self, keyword: str, exclusive_keyword: str, sign: int) -> int | float | None:
        edge: int | float | None = self.get(keyword)
        beyond = self.get(exclusive_keyword)
        if beyond is not None and (edge is None or sign * beyond <= sign * edge):
            return sign * (int(math.ceil(sign * beyond)) - 1) if self.type == "integer" else None  # noqa: RUF046
        return sign * math.floor(sign * edge) if edge is not None and self.type == "integer" else edge

    def at(self, path: str) -> Schema | None:
        """The schema of the member at a dotted path; in a union, from the first branch that has it."""
        if not path:
            return self
        head, _, rest = path.partition(".")
        for schema in (self, *self.alternatives):
            if path in schema.properties:
                return schema.properties[path]
            if rest and head in schema.properties and (found := schema.properties[head].at(rest)):
                return found
        return None

    @property
    def places(self) -> int | None:
        """For a string that holds an amount such as "12.50", its number of decimal places."""
        samples = [each for each in (*self.examples, self.default) if isinstance(each, str)]
        if self.type != "string" or self.enum or self.format not in (None, "decimal", "money", "number"):
            return None
        if samples and all(re.fullmatch(r"-?\d+\.\d{2,6}", each) for each in samples):
            return len(samples[0].partition(".")[2])
        shaped = re.search(
            r"(?:\\d|\[0-9\])[^.a-zA-Z]{0,12}\\\.(?:\\d|\[0-9\])\{(?:\d,)?([2-6])\}\)?\??\$$", self.pattern or ""
        )
        return int(shaped[1]) if shaped else 2 if self.format else None

    def fields(self, depth: int = 3) -> dict[str, Schema]:
        """Leaves by dotted path, in the declared order. Lists and objects without declared members are leaves."""
        leaves: list[tuple[tuple[int, ...], str, Schema]] = []
        waiting: deque[tuple[tuple[int, ...], str, Schema]] = deque([((), "", self)])
        while waiting:
            place, path, schema = waiting.popleft()
            if place and not (schema.properties and len(place) < depth and len(leaves) + len(waiting) < MOST_FIELDS):
                leaves.append((place, path, schema))
                continue
            for index, (name, member) in enumerate(schema.properties.items()):
                waiting.append(((*place, index), f"{path}.{name}" if place else name, member))
        return {path: schema for _, path, schema in sorted(leaves, key=lambda leaf: leaf[0])}

    def standalone(self) -> dict[str, Json]:
        """A self-contained 2020-12 schema, with only the `$defs` that it needs."""
        described = {"description": self.description} if self.description else {}
        return standalone(self._merged.node | described | {"nullable": self.nullable}, self._scope)

    def violations(self, value: Json, *, reply: bool = True) -> list[Violation]:
        """Plain breaches only, since each may become an accusation. A real union excuses everything in it."""
        return list(self._violations(value, (), reply))

    def _violations(self, value: Json, path: Path, reply: bool) -> Iterator[Violation]:
        if (value is None and self.nullable) or "anyOf" in self._node or len(path) > _DEEPEST_VALUE:
            return
        # The validators see one level, so a container can stand in for its contents.
        shallow = type(value)() if isinstance(value, dict | list) else value
        for keyword, expected, validator in self._validators:
            if not _passes(validator, value if keyword == "enum" else shallow):
                yield Violation(path, keyword, expected, value)
                return
        if isinstance(value, list) and self.items and "prefixItems" not in self._node:
            for index, item in enumerate(value):
                yield from self.items._violations(item, (*path, index), reply)
        elif isinstance(value, dict):
            for name in self.get("required", ()):
                member = self.properties.get(name)
                if name not in value and not (member and (member.write_only if reply else member.read_only)):
                    yield Violation((*path, name), "required", name, None)
            for name, item in value.items():
                if member := self.properties.get(name):
                    yield from member._violations(item, (*path, name), reply)

    @cached_property
    def _validators(self) -> list[tuple[Keyword, Json, Validator]]:
        import jsonschema_rs

        types = types_of(self._node)
        checks: dict[Keyword, Json] = {
            "type": types[0] if len(types) == 1 else types,
            "enum": self.enum if "array" not in types else None,  # on a list, authors mean its items
            "format": self.format if self.format in ("date-time", "date") else None,
        }
        try:
            return [
                (
                    keyword,
                    expected,
                    jsonschema_rs.validator_for({keyword: expected}, validate_formats=True, offline=True),
                )
                for keyword, expected in checks.items()
                if expected
            ]
        except (ValueError, TypeError):
            return []


def _passes(validator: Validator, value: Json) -> bool:
    try:
        return validator.is_valid(value)
    except ValueError:  # not JSON that the validator can take, such as half a surrogate pair
        return True


def _common(types: set[str | None]) -> str | None:
    if types == {"integer", "number"}:
        return "number"
    return next(iter(types)) if len(types) == 1 else None

"""Everything that the docs promise of an operation, read on first use."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from skeptic.contract import pointers
from skeptic.contract.effects import effect
from skeptic.contract.operations import Contract, Operation, Promise
from skeptic.contract.schema import Schema
from skeptic.core.dotted import ABSENT, Json, last
from skeptic.english.promises import prose
from skeptic.english.promises.clause import Where

EVERY_OPERATION = "*"
# Types that mean nothing without a parameter to say them of.
OF_A_PARAMETER = frozenset({"maximum", "minimum", "max_length", "clamped", "default", "inclusive", "exclusive"})
_OF_A_CONDITION = frozenset({"match", "case_insensitive", "case_sensitive", "inclusive", "exclusive"})
# "Send the other parameters unchanged" is said of a cursor, and promises no partial update.
_OF_A_WRITE = ("partial_update", "replaces", "atomic")

_INTERVAL = re.compile(r"(?<![\w\]])([\[(])`?(\w{1,40})`?, ?`?(\w{1,40})`?([\])])")


class Promises:
    def __init__(self, contract: Contract) -> None:
        self._contract = contract
        self._read: dict[str, list[Promise]] = {}

    def of(self, operation_key: str) -> list[Promise]:
        """One promise for each parameter and type: a stated extra one, else the schema's, else the prose's."""
        operation = self._contract.operations.get(operation_key)
        if operation and operation_key not in self._read:
            self._read[operation_key] = [*_from_schemas(operation), *_from_prose(operation)]
        chosen: dict[tuple[str | None, str], Promise] = {}
        for promise in (*self._extra(operation_key), *self._read.get(operation_key, ())):
            chosen.setdefault((promise.parameter, promise.type), promise)
        # A clamp at another number than the maximum that won would be a promise that nobody made.
        return [
            promise
            for (parameter, type_), promise in chosen.items()
            if type_ != "clamped" or chosen.get((parameter, "maximum"), promise).value == promise.value
        ]

    def find(self, operation_key: str, parameter: str | None, type: str) -> Promise | None:
        return next((each for each in self.of(operation_key) if (each.parameter, each.type) == (parameter, type)), None)

    def general(self, type: str) -> list[Promise]:
        """What is said of the whole API. The quote may narrow it, or an operation may say otherwise."""
        return [promise for promise in (*self._extra(EVERY_OPERATION), *self._overview) if promise.type == type]

    def _extra(self, operation_key: str) -> list[Promise]:
        return [promise for promise in self._contract.extra_promises if promise.operation == operation_key]

    @cached_property
    def _overview(self) -> list[Promise]:
        return [
            promise
            for sentence in prose.sentences(self._contract.description)
            for promise in in_general(sentence, "/info/description")
        ]


def in_general(sentence: str, source: str) -> list[Promise]:
    """The promises of a sentence about the whole API."""
    if re.search(r"\b(GET|POST|PUT|PATCH|DELETE) `?/", sentence):
        return []
    stated = prose.read(sentence, where="operation")
    return [
        Promise(EVERY_OPERATION, None, each.type, each.value, source, each.quote)
        for each in stated
        if each.type not in OF_A_PARAMETER
    ]


def inputs(operation: Operation) -> dict[str, Schema]:
    """What can be sent, by the name that a promise uses. A parameter hides a body field of the same name."""
    found = {parameter.name: parameter.schema for parameter in operation.parameters}
    if operation.body:
        body = operation.body.schema
        for path, schema in body.fields().items():
            if not any(member.read_only for _, _, member in _steps(body, path)):
                found.setdefault(path, schema)
    return found


def about_input(operation: Operation, name: str, text: str, source: str) -> list[Promise]:
    """The promises of a text that describes one parameter or field."""
    if not text:
        return []
    is_asked = operation.method == "TOOL" or _is_search(operation)
    where: Where = "parameter" if operation.parameter(name) or is_asked else "field"
    stated = prose.read(text, where=where, name=name)
    schema = parameter.schema if (parameter := operation.parameter(name)) else None
    schema = schema or (operation.body and operation.body.schema.at(name)) or Schema({})
    # "Defaults to `username`" means the value of that other input.
    others = (each for each in stated if each.type == "default" and isinstance(each.value, str) and not schema.enum)
    borrowed = [each for each in others if operation.body and each.value in operation.body.schema.properties]
    foreign = ["order"] if where == "field" else []  # "rows are ordered by it" promises nothing of a write
    if any(each.type in _OF_A_WRITE for each in stated) and effect(operation).kind == "read":
        foreign += _OF_A_WRITE
    meant = [each for each in stated if each not in borrowed and each.type not in foreign]
    return list(_fitted(operation.key, name, schema, meant, source))


def _is_search(operation: Operation) -> bool:
    """Its body fields are filters. The path is looked at first, since this is asked of every field of every write."""
    is_named = operation.method == "POST" and re.search(r"(?i)search|query|list|filter|find|lookup", operation.path)
    return bool(is_named) and effect(operation).kind == "read"


def about_operation(operation: Operation, text: str, source: str) -> Iterator[Promise]:
    """The promises of a text that describes an operation. A bound goes to the one input that its sentence names."""
    for each in prose.read(text, where="operation"):
        if each.type not in OF_A_PARAMETER or (each.type == "max_length" and "`" not in each.quote):
            yield Promise(operation.key, None, each.type, each.value, source, each.quote)
    for interval in _INTERVAL.finditer(text):
        quote = next((each for each in prose.sentences(text) if interval[0] in each), None)
        if quote and {interval[2], interval[3]} <= set(inputs(operation)) and re.search("interval|range|window", quote):
            for name, bracket in ((interval[2], interval[1]), (interval[3], interval[4])):
                yield Promise(operation.key, name, "inclusive" if bracket in "[]" else "exclusive", True, source, quote)
    names: list[str] | None = None
    for sentence in dict.fromkeys(prose.sentences(text)):
        if not re.search(r"[`_]|[a-z][A-Z]|<code>|parameter", sentence):
            continue
        names = list(inputs(operation)) if names is None else names
        named = [name for name in names if _names(sentence, name)]
        if len(named) == 1:
            types = OF_A_PARAMETER - ({"default", "values"} if _is_a_choice(sentence, named[0]) else set())
            yield from (each for each in about_input(operation, named[0], sentence, source) if each.type in types)


def _is_a_choice(sentence: str, name: str) -> bool:
    """In "sorted by `owner` or `date` (the default)", `owner` is one value among others, whatever else has its name."""
    lists = re.findall(r"(?:`[^`]+`(?: \([^()]*\))?,? )+or `[^`]+`", sentence)
    return any(f"`{last(name)}`" in each for each in lists)


def _names(sentence: str, name: str) -> bool:
    """An ordinary word names an input only when it is set as code, or called a parameter."""
    if last(name) not in sentence:
        return False
    word = re.escape(last(name))
    if re.search(r"_|[a-z][A-Z]", last(name)):
        return bool(re.search(rf"(?<![\w.]){word}\b|`{re.escape(name)}`", sentence))
    return bool(re.search(rf"(?:`|<code>)(?:{word}|{re.escape(name)})(?:`|</code>)|\b{word} parameter", sentence))


def _steps(body: Schema, path: str) -> Iterator[tuple[Schema, str, Schema]]:
    """Each object on the way to a field, the name taken in it, and that member."""
    while path:
        name, _, path = (path, "", "") if path in body.properties else path.partition(".")
        if name not in body.properties:
            return
        yield body, name, body.properties[name]
        body = body.properties[name]


def _from_schemas(operation: Operation) -> Iterator[Promise]:
    key, body = operation.key, operation.body
    for name, schema in inputs(operation).items():
        size = "Items" if schema.type == "array" else "Length"
        keywords = {
            "maximum": ("maximum" if schema.get("maximum") is not None else "exclusiveMaximum", schema.maximum),
            "minimum": ("minimum" if schema.get("minimum") is not None else "exclusiveMinimum", schema.minimum),
            "max_length": (f"max{size}", schema.get(f"max{size}")),
            "min_length": (f"min{size}", schema.get(f"min{size}") or None),
            "default": ("default", _possible_default(schema)),
            "enum": ("enum", schema.enum),
            "pattern": ("pattern", schema.pattern),
        }
        for type_, (keyword, value) in keywords.items():
            if value is not None and value is not ABSENT:
                yield Promise(key, name, type_, value, schema.source(keyword))
        if parameter := operation.parameter(name):
            if parameter.required and parameter.location != "path":
                yield Promise(key, name, "required", True, parameter.pointer)
        elif body and (steps := list(_steps(body.schema, name))) and all(n in owner.required for owner, n, _ in steps):
            declared_apart = body.schema.pointer == operation.pointer  # a Swagger form field
            source = schema.pointer if declared_apart else steps[-1][0].source("required")
            yield Promise(key, name, "required", True, source)
    if body and body.schema.closed:
        yield Promise(key, None, "unknown_rejected", True, body.schema.source("additionalProperties"))


def _possible_default(schema: Schema) -> Json:
    """A default that its own schema forbids is a slip of the pen, which no server could honour."""
    if schema.default in ('""', "''"):  # empty text, quoted as it would be in prose
        return ""
    return ABSENT if schema.default is ABSENT or schema.violations(schema.default, reply=False) else schema.default


def _from_prose(operation: Operation) -> Iterator[Promise]:
    for name, schema in inputs(operation).items():
        if parameter := operation.parameter(name):
            yield from about_input(operation, name, parameter.description, parameter.pointer + "/description")
        yield from about_input(operation, name, schema.description, schema.source("description"))
    yield from _of_conditions(operation)
    yield from about_operation(operation, operation.summary, operation.pointer + "/summary")
    yield from about_operation(operation, operation.description, operation.pointer + "/description")
    if operation.body:
        yield from about_operation(operation, operation.body.description, operation.body.pointer + "/description")
    if throttled := operation.responses.get("429"):
        source = pointers.join(operation.pointer, "responses", "429")
        yield from (
            each for each in about_operation(operation, throttled.description, source) if each.type == "rate_limit"
        )


def _of_conditions(operation: Operation) -> Iterator[Promise]:
    """How the members of an object in the query compare, such as `filter.name`."""
    for parameter in operation.located("query"):
        for path, schema in parameter.schema.fields().items() if parameter.schema.type == "object" else ():
            stated = prose.read(schema.description, where="parameter", name=path) if schema.description else []
            compared = [each for each in stated if each.type in _OF_A_CONDITION]
            yield from _fitted(
                operation.key, f"{parameter.name}.{path}", schema, compared, schema.source("description")
            )


def _fitted(key: str, name: str, schema: Schema, stated: list[prose.Stated], source: str) -> Iterator[Promise]:
    """Prose cannot see the type. A promise that the type rules out was misread."""
    numeric = schema.type in ("integer", "number")
    for each in stated:
        type_, value = each.type, each.value
        if type_ == "maximum" and schema.type == "array":
            type_ = "max_length"
        elif type_ == "max_length" and numeric and not re.search("char|digit|length", each.quote):
            type_ = "maximum"
        if schema.type == "string" and type_ in ("default", "values"):
            value = [_as_text(item) for item in value] if type_ == "values" else _as_text(value)
        misfit = {
            "max_length": numeric or schema.type in ("boolean", "object"),
            "default": type_ == "default" and bool(schema.violations(value, reply=False)),
            "values": schema.type in ("boolean", "object") or bool(schema.enum),
            **dict.fromkeys(("inclusive", "exclusive"), schema.type == "boolean"),
            **dict.fromkeys(("maximum", "minimum", "clamped"), not numeric and schema.type is not None),
        }
        if not misfit.get(type_):
            yield Promise(key, name, type_, value, source, each.quote)


def _as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)

"""How to say that a field equals a value, in an input that takes a structure or a language of its own."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from skeptic.contract.operations import Parameter
from skeptic.contract.schema import Schema
from skeptic.core.dotted import ABSENT, Json
from skeptic.english import naming

Write = Callable[[str, Json], Json]

_EQUALS = re.compile(r"(?i)\$?_?(eq|equals?|equal_?to|is|exact|==?)")
_DEEPEST = 4
# The first comparison in an example such as: status = 'open' AND size > 3
_COMPARISON = re.compile(r"""([A-Za-z_][\w.]*)( eq |\s*==?\s*|:)(['"]?)[\w-]""")
_USUAL = ((" eq ", "'"), (" = ", '"'), ("=", "'"), (":", ""))


@dataclass(frozen=True)
class Wording:
    write: Write
    is_stated: bool  # the schema or an example shows it; else it is only usual
    place: str = ""  # the branch of a tree
    fields: tuple[str, ...] = ()  # the only ones that it may name
    text_only: bool = False


def wordings(parameter: Parameter, fields: list[str], recorded: Sequence[Json] = ()) -> list[Wording]:
    """From the schema, else from the examples, else as `recorded` calls had it, which promises nothing, or as usual."""
    schema = parameter.schema
    if found := list({each.place: each for each in _clauses(schema, "", 0)}.values()):
        return found
    is_text = (schema.items or schema).type == "string"
    found = list(_from_examples(parameter, fields))[:2]
    if not found and (schema.items or schema).type != "object":
        is_odata = parameter.name == "$filter" or "odata" in parameter.description.lower()
        found = [
            Wording(partial(_compared, sign, quote), is_odata) for sign, quote in _USUAL[: 1 if is_odata else None]
        ]
    if not found or re.search(r"JSON|\{", parameter.description):
        found = [each for each in found if each.is_stated] or [Wording(lambda field, value: {field: value}, False)]
    if not any(each.is_stated for each in found):
        texts = [each for value in recorded for each in (value if isinstance(value, list) else [value])]
        shown = replace(parameter, schema=Schema({"examples": texts}), description="")
        found = [*(replace(each, is_stated=False) for each in list(_from_examples(shown, fields))[:2]), *found]
    return [_around(each, partial(_as_declared, schema, is_text)) for each in found]


def has_clauses(schema: Schema) -> bool:
    return next(_clauses(schema, "", 0), None) is not None


def _as_declared(schema: Schema, is_text: bool, written: Json) -> Json:
    written = json.dumps(written) if is_text and not isinstance(written, str) else written
    return [written] if schema.type == "array" and not isinstance(written, list) else written


def _around(inner: Wording, wrap: Callable[[Json], Json]) -> Wording:
    def write(field: str, value: Json) -> Json:
        return wrap(inner.write(field, value))

    return Wording(write, inner.is_stated, inner.place, inner.fields, inner.text_only)


def _clauses(schema: Schema, place: str, depth: int) -> Iterator[Wording]:
    """The nearest clauses of a tree, each inside the lists and objects that lead to it."""
    if depth > _DEEPEST:
        return
    for branch in schema.alternatives[:6]:
        yield from _clauses(branch, place, depth + 1)
    if schema.items:
        yield from (_around(each, lambda item: [item]) for each in _clauses(schema.items, place, depth + 1))
    elif clause := _clause(schema, place):
        yield clause
    elif not place:
        for name, member in schema.properties.items():
            others = {each: _plain(schema.properties.get(each)) for each in schema.required - {name}}
            if ABSENT not in others.values():
                yield from (_around(each, partial(_held, others, name)) for each in _clauses(member, name, depth + 1))


def _held(others: dict[str, Json], name: str, item: Json) -> Json:
    return {**others, name: item}


def _plain(schema: Schema | None) -> Json:
    return ABSENT if schema is None else schema.enum[0] if schema.enum else schema.default


def _clause(schema: Schema, place: str) -> Wording | None:
    """An object with a place for a value, one for a field's name, and perhaps a choice of operators."""
    members = dict(schema.properties)
    held = next((name for name in members if naming.noun(name) in ("value", "val", "operand")), None)
    signs = {name: sign for name, each in members.items() for sign in each.enum or () if _EQUALS.fullmatch(str(sign))}
    named = [name for name, each in members.items() if name not in (held, *signs) and each.type == "string"]
    named = named if len(named) < 2 else [name for name in named if name in schema.required]
    if held is None or len(named) != 1 or schema.required - {held, *named, *signs}:
        return None
    is_list, kind = members[held].type == "array", (members[held].items or members[held]).type

    def write(field: str, value: Json) -> Json:
        return {named[0]: field, **signs, held: [value] if is_list else value}

    # With no operator, `name` and `value` may be a label's and not a field's.
    return Wording(write, bool(signs), place, tuple(members[named[0]].enum or ()), kind == "string")


def _compared(sign: str, quote: str, field: str, value: Json) -> str:
    return f"{field}{sign}{quote}{value}{quote}" if isinstance(value, str) else f"{field}{sign}{value}"


def _from_examples(parameter: Parameter, fields: list[str]) -> Iterator[Wording]:
    """An example counts as stated when it names a field of the rows."""
    shown = [*parameter.schema.examples, *re.findall(r"`([^`\n]+)`", parameter.description)]
    for example in (*shown, *re.findall(r"\{.*\}", parameter.description), parameter.description):
        with contextlib.suppress(ValueError, TypeError, RecursionError):
            example = json.loads(example)
        if isinstance(example, dict):
            for name, condition in example.items():
                sign = next(filter(_EQUALS.fullmatch, condition), None) if isinstance(condition, dict) else None
                if name in fields and (sign or not isinstance(condition, dict | list)):
                    yield Wording(partial(_entry, sign), True)
                    break
        elif found := next((each for each in _COMPARISON.finditer(str(example)) if each[1] in fields), None):
            yield Wording(partial(_compared, found[2], found[3]), True)


def _entry(sign: str | None, field: str, value: Json) -> Json:
    return {field: {sign: value} if sign else value}

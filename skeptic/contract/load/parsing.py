"""JSON or YAML text to a JSON value, within limits. YAML is read by the rules of version 1.2, as OpenAPI asks."""

from __future__ import annotations

import json
import math
import re
from typing import Any

from skeptic.core.dotted import Json
from skeptic.core.errors import InputError

DEEPEST = 150
MOST_VALUES = 3_000_000

_WORDS: dict[str, Json] = {"": None, "~": None}
for _word, _value in (("null", None), ("true", True), ("false", False)):
    _WORDS |= dict.fromkeys((_word, _word.title(), _word.upper()), _value)
_NUMBER = re.compile(r"[-+]?(?:(0|[1-9][0-9]*)|(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)")
_SLIPS = {"\t": "Indent with spaces, not tabs.", "```": "Remove the Markdown fence around it."}
_CONTROL = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")


def parse(text: str, name: str) -> Json:
    start = text.lstrip()[:1]
    if not start:
        raise InputError(f"{name} is empty. An OpenAPI or Swagger description is needed, as JSON or YAML.")
    if start == "<":
        kind = "an HTML page" if re.search(r"<(!doctype html|html|head|body|div)", text[:4000], re.I) else "XML"
        raise InputError(
            f"{name} is {kind}. Give the OpenAPI description behind it, often at /openapi.json or /swagger.json."
        )
    value = _json(text, name) if start in "{[" else _yaml(text, name)
    check_size(value, name)
    return value


def check_size(value: Json, name: str) -> None:
    """Counts a value each time that it appears, so YAML aliases are measured as if written out."""
    level, count = [value], 0
    for _ in range(DEEPEST):
        below: list[Json] = []
        for each in level:
            if isinstance(each, dict):
                below += each.values()
                count += len(each) + sum(map(len, each)) // 32
            elif isinstance(each, list):
                below += each
                count += len(each)
            elif isinstance(each, str):
                count += len(each) // 32
            if count > MOST_VALUES:
                raise _too_large(name)
        if not below:
            return
        level = below
    raise _too_deep(name)


def _too_large(name: str) -> InputError:
    return InputError(
        f"{name} holds more than the limit of {MOST_VALUES:,} values, with aliases written out. Use $ref, or split it."
    )


def _too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested deeper than the limit of {DEEPEST} levels. Use $ref for the inner parts.")


def _float(text: str) -> float | None:
    return value if math.isfinite(value := float(text)) else None


def _json(text: str, name: str) -> Json:
    if sum(map(text.count, ",[{")) > MOST_VALUES:
        raise _too_large(name)
    try:
        value = json.loads(text, strict=False, parse_float=_float, parse_constant=_float)
        if re.search(r"\\u[dD][89a-fA-F]", text):  # half a surrogate pair could never be written out again
            value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except RecursionError:
        raise _too_deep(name) from None
    except ValueError as error:
        try:
            return _yaml(text, name)  # which also starts with a brace sometimes, and forgives a trailing comma
        except InputError:
            raise InputError(f"{name} is not valid JSON: {error}. Correct it there.") from None
    return value


def _yaml(text: str, name: str) -> Json:
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(_CONTROL.sub(" ", text))
    try:
        return _build(loader, name)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "unreadable text")
        if "nesting depth" in str(problem):  # the scanner reads ahead, and has a limit of its own
            raise _too_deep(name) from None
        place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        line = text.split("\n")[mark.line :][:1] if mark else []
        fix = next((fix for start, fix in _SLIPS.items() if "".join(line).lstrip(" ").startswith(start)), None)
        fix = fix or "An OpenAPI description is needed."
        raise InputError(f"{name} is neither JSON nor valid YAML: {problem}{place}. {fix}") from None


def _build(loader: Any, name: str) -> Json:
    """Built from events: several times faster than PyYAML's loaders, which also recurse without a limit."""
    import yaml

    anchors: dict[str, Json] = {}
    stack: list[tuple[list[Json], str | None, bool]] = []
    members: list[Json] = []  # of the open list, or the keys and values of the open mapping in turn
    mapping, copied = False, 0
    for count, event in enumerate(iter(loader.get_event, None)):
        kind = type(event)
        if kind is yaml.ScalarEvent:
            is_key = mapping and not len(members) % 2
            value, anchor = _scalar(event.value) if event.implicit[0] and not is_key else event.value, event.anchor
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            stack.append((members, event.anchor, mapping))
            members, mapping = [], kind is yaml.MappingStartEvent
            if len(stack) > DEEPEST:
                raise _too_deep(name)
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            value = _mapping(members) if mapping else members
            copied += len(value) if mapping and "<<" in members[::2] else 0
            members, anchor, mapping = stack.pop()
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                line = event.start_mark.line + 1
                raise InputError(f"{name}, line {line}: the alias names no finished anchor. Use $ref for a cycle.")
            value, anchor = anchors[event.anchor], None
        elif kind is yaml.DocumentEndEvent:
            break
        else:
            continue
        if count + copied > MOST_VALUES:
            raise _too_large(name)
        if anchor:
            anchors[anchor] = value
        members.append(value)
    return members[0] if members else None


def _mapping(members: list[Json]) -> dict[str, Json]:
    pairs = zip(members[::2], members[1::2], strict=True)
    value = {str(key): item for key, item in pairs if not isinstance(key, dict | list)}
    if "<<" in value:
        merged = value.pop("<<")
        for each in merged[:100] if isinstance(merged, list) else [merged]:
            if isinstance(each, dict):
                value = each | value
    return value


def _scalar(text: str) -> Json:
    if text in _WORDS:
        return _WORDS[text]
    if len(text) < 400 and (number := _NUMBER.fullmatch(text)):
        value = int(text) if number[1] else _float(text)
        return text if value is None else value
    return text

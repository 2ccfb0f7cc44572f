"""Schemas that are read off examples. They suggest what to send and where to look, and require nothing."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass

from skeptic.contract.load.parsing import check_size
from skeptic.contract.load.postman.variables import Variables
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import InputError

Node = dict[str, Json]

_DEEPEST = 12
_MOST_ITEMS = 20
_MOST_EXAMPLES = 5
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_LOOSE = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)|(\{{\{{[^{{}}]{{1,200}}\}}\}}|<[\w -]{{1,80}}>)", re.S)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])", re.S)
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d{1,17})?")
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}
_FORMATS = {
    "date": r"\d{4}-\d\d-\d\d",
    "date-time": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)",
    "uuid": r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    "email": r"[\w.+-]{1,64}@[\w-]+\.[\w.-]+",
    "uri": r"https?://\S+",
}
# What Postman writes for a value when it imports a description, and its own generated values.
_PLACEHOLDERS = {
    **dict.fromkeys(("<integer>", "<long>", "{{$randomInt}}", "{{$timestamp}}"), "integer"),
    **dict.fromkeys(("<number>", "<double>", "<float>"), "number"),
    **dict.fromkeys(("<boolean>", "{{$randomBoolean}}"), "boolean"),
    **dict.fromkeys(("<dateTime>", "{{$isoTimestamp}}"), "date-time"),
    **dict.fromkeys(("<uuid>", "{{$guid}}", "{{$randomUUID}}"), "uuid"),
    **dict.fromkeys(("<email>", "{{$randomEmail}}"), "email"),
    "<date>": "date",
}
_BARE = "\0"  # marks a variable that stood without quotes; no file that is read holds this character


def loose_json(text: str) -> Json:
    """As Postman's editor takes it: with comments, variables without quotes, and last commas. Otherwise ABSENT."""
    text = _LOOSE.sub(lambda match: match[1] or (json.dumps(_BARE + match[2]) if match[2] else " "), text)
    try:
        value = json.loads(_LAST_COMMA.sub(lambda match: match[1] or "", text), strict=False, parse_constant=str)
        check_size(value, "An example")
    except (ValueError, RecursionError, InputError):
        return ABSENT
    return value


@dataclass(frozen=True)
class Shapes:
    variables: Variables
    keeps_values: bool = True  # not those of a reply, which are somebody's data

    def of_text(self, name: str, text: str) -> Node:
        """Of a value in a URL or a form, where a number has no other spelling than text."""
        filled = self.variables.filled(text)
        is_typed = filled in ("true", "false") or _NUMBER.fullmatch(filled)
        return self.of(json.loads(filled) if is_typed else text, name)

    def of(self, value: Json, name: str = "", depth: int = 0) -> Node:
        if value is None or depth > _DEEPEST:
            return {}
        if isinstance(value, dict):
            inner = Shapes(self.variables, self.keeps_values and self.variables.may_keep(name, ""))
            named = {key: each for key, each in value.items() if self.is_name(key)}
            return {"type": "object", "properties": {k: inner.of(each, k, depth + 1) for k, each in named.items()}}
        if isinstance(value, list):
            return {"type": "array", "items": merged([self.of(each, name, depth + 1) for each in value[:_MOST_ITEMS]])}
        if isinstance(value, str):
            return self._of_string(value, name, depth)
        is_kept = self.keeps_values and abs(value) < 10**15 and self.variables.may_keep(name, str(value))
        return {"type": _TYPES[type(value)]} | ({"examples": [value]} if is_kept else {})

    def is_name(self, key: str) -> bool:
        is_plain = key.isprintable() and "{{" not in key and key != "$ref"
        return is_plain and self.variables.shown(key) == key

    def _of_string(self, written: str, name: str, depth: int) -> Node:
        text = self.variables.filled(written.removeprefix(_BARE))
        if (meant := _PLACEHOLDERS.get(text)) in _FORMATS:
            return {"type": "string", "format": meant}
        if meant and (text.startswith("<") or written.startswith(_BARE)):
            return {"type": meant}
        if written.startswith(_BARE):
            value = ABSENT if text == written[1:] else loose_json(text)
            return {"type": "integer"} if value is ABSENT else self.of(value, name, depth + 1)
        node: Node = {"type": "string"}
        if format := next((each for each, shape in _FORMATS.items() if re.fullmatch(shape, text)), None):
            return node | {"format": format}  # Skeptic makes its own, and an address may be a real one
        is_real = text and text.isprintable() and not re.fullmatch(r"<.*>", text)
        return (
            node | {"examples": [text]}
            if self.keeps_values and is_real and self.variables.may_keep(name, text)
            else node
        )


def merged(nodes: list[Node]) -> Node:
    """Where examples disagree on a type, the first is followed."""
    nodes = [each for each in nodes if each]
    if not nodes:
        return {}
    kinds = {each["type"] for each in nodes}
    type = "number" if kinds == {"integer", "number"} else nodes[0]["type"]
    nodes = [each for each in nodes if each["type"] == type or (type, each["type"]) == ("number", "integer")]
    node: Node = {"type": type}
    if type == "object":
        members: dict[str, list[Node]] = {}
        for each in nodes:
            for name, member in each["properties"].items():
                members.setdefault(name, []).append(member)
        node["properties"] = {name: merged(each) for name, each in members.items()}
    elif type == "array":
        node["items"] = merged([each["items"] for each in nodes])
    for keyword in ("format", "description"):
        node |= next(({keyword: each[keyword]} for each in nodes if each.get(keyword)), {})
    examples = list(dict.fromkeys(value for each in nodes for value in each.get("examples", ())))
    return node | {"examples": examples[:_MOST_EXAMPLES]} if examples else node


def example_of(node: Node) -> Json:
    """A whole value from the examples that were kept, or ABSENT."""
    if node.get("type") == "object":
        members = {name: example_of(each) for name, each in node["properties"].items()}
        return {name: each for name, each in members.items() if each is not ABSENT} or ABSENT
    if node.get("type") == "array":
        return ABSENT if (item := example_of(node["items"])) is ABSENT else [item]
    return node.get("examples", [ABSENT])[0]

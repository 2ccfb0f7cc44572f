"""Tools that replace one passage of a stored text with another."""

from __future__ import annotations

from dataclasses import dataclass

from skeptic.contract.operations import Operation
from skeptic.contract.schema import Schema
from skeptic.core.dotted import Json
from skeptic.english import naming

_SIDES = (("old", "new"), ("search", "replace"), ("find", "replace"))
_TEXTS = ("", "text", "string", "str", "content")


@dataclass(frozen=True)
class Edit:
    holder: str  # the argument that takes a list of edits, if one does
    old: str
    new: str

    def path(self, name: str) -> str:
        return f"{self.holder}.{name}".lstrip(".")

    def body(self, old: str, new: str) -> dict[str, Json]:
        one = {self.old: old, self.new: new}
        return {self.holder: [one]} if self.holder else one


def edit_of(tool: Operation) -> Edit | None:
    takes = tool.body.schema if tool.body else Schema({})
    lists = {name: each.items for name, each in takes.properties.items() if each.items and name in takes.required}
    for holder, schema in ({"": takes} | lists).items():
        texts = {naming.joined(name): name for name, each in schema.properties.items() if each.type == "string"}
        for old, new in ((first + text, second + text) for first, second in _SIDES for text in _TEXTS):
            if old in texts and new in texts:
                return Edit(holder, texts[old], texts[new])
    return None

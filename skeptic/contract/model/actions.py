"""One tool with an `action` argument as several tools, one for each action. Its key is then `tool action=value`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from skeptic.contract.effects import Effect, effect
from skeptic.contract.model import tool_names
from skeptic.contract.model.tool_names import ACTION, HANDLES, READING, handle_in
from skeptic.contract.operations import Operation
from skeptic.contract.schema import Schema
from skeptic.core.dotted import Json
from skeptic.english import naming

_OF_LISTINGS = re.compile(r"limit|offset|cursor|page\w*|perpage|max\w*|query|q|search|filters?|sort\w*|order\w*")
_ON_ONE_ROW = ("read", "update", "replace", "delete")


def tool_of(key: str) -> str:
    return ACTION.sub("", key)


def chosen_by(key: str) -> dict[str, Json]:
    """The argument that selects the action, if the key is of one."""
    found = ACTION.search(key)
    return {found[1]: found[2]} if found else {}


def split(tools: Mapping[str, Operation], reads: Sequence[str]) -> dict[str, Operation]:
    """A tool that only reads stays whole, since any of its actions may be called."""
    found: dict[str, Operation] = {}
    for key, tool in tools.items():
        is_whole = key in reads or tool.annotations.get("readOnlyHint")
        found |= {each.key: each for each in ([] if is_whole else _actions(tool)) or [tool]}
    return found


def effect_of(key: str, tool: Operation) -> Effect:
    """No action is safer than its tool is thought to be. One that reads has only its name to say so."""
    if (whole := effect(tool)).kind == "dangerous":
        return whole
    (value,) = chosen_by(key).values()
    words, role = naming.words(value), tool_names.named(key)[0]
    hints = {"readOnlyHint": role in READING and "open" not in words}  # a ticket is opened too
    own = effect(replace(tool, key=value, name=value, description="", annotations=hints))
    if role == "delete" and any(word in ("all", "many", "bulk") or naming.singular(word) != word for word in words):
        return Effect("dangerous", "it may delete more than one row")
    return replace(own, doubt=None)


def _actions(tool: Operation) -> list[Operation]:
    if tool.body is None:
        return []
    takes = tool.body.schema
    for name in dict.fromkeys(name for each in (takes, *takes.alternatives) for name in each.properties):
        branches = {
            value: each
            for each in takes.alternatives or [takes]
            if name in each.required and name in each.properties
            for value in each.properties[name].enum or ()
            if isinstance(value, str) and ACTION.fullmatch(f" {name}={value}")
        }
        roles = {tool_names.named(value)[0] for value in branches} - {""}
        if len(roles) > 1 and roles & {"create", "put"}:
            return [_action(tool, name, value, branches) for value in branches]
    return []


def _action(tool: Operation, selector: str, value: str, branches: Mapping[str, Schema]) -> Operation:
    assert tool.body
    key, takes = f"{tool.key} {selector}={value}", branches[value]
    role, noun = tool_names.named(key)
    is_shared = len(set(branches.values())) == 1  # so only names and prose say which action takes what
    handles = {handle_in(name, noun): name for name, each in takes.properties.items() if not each.properties}
    handle = next((handles[each] for each in HANDLES if each in handles), None)
    members, required = {}, set(takes.required)
    for name, each in takes.properties.items():
        named = _named(each.description, list(branches))
        if name == selector or (is_shared and name not in required and not _takes(role, name, handle, value, named)):
            continue
        members[name] = takes.get("properties")[name]
        demands = re.findall(r"(?i)(?<!not )\brequired\b((?:(?!optional)[^.;])*)", each.description)
        if any(value in _named(clause, list(branches)) for clause in demands) or (
            name == handle and role in _ON_ONE_ROW
        ):
            required.add(name)
    node: dict[str, Json] = {
        "type": "object",
        "properties": members,
        "required": [name for name in members if name in required],
    }
    node |= {"additionalProperties": False} if takes.closed else {}
    return replace(tool, key=key, body=replace(tool.body, schema=takes.view(node, takes.pointer)))


def _named(text: str, values: list[str]) -> set[str]:
    """The actions that a text is about: "for get and delete", but not "a list of tags"."""
    one = rf"""['"`]?(?:{"|".join(map(re.escape, sorted(values, key=len, reverse=True)))})\b['"`]?"""
    lead = r"""(?:\b(?:for|with|when|on|in|by|if|is|actions?)\b[\s:=]*|[(\[]\s*|(?=['"`]))"""
    runs = re.findall(rf"(?i){lead}({one}(?:(?:[\s,/|]|\band\b|\bor\b)+{one})*)", text)
    return {value for value in values for run in runs if value.lower() in re.findall(r"[\w.-]+", run.lower())}


def _takes(role: str, name: str, handle: str | None, value: str, named: set[str]) -> bool:
    if named:
        return value in named
    if name == handle:
        is_chosen = (naming.words(name) or ("",))[-1] not in (*naming.ID_WORDS, "number")
        return role in _ON_ONE_ROW or (is_chosen and role in ("create", "put"))
    if _OF_LISTINGS.fullmatch(naming.joined(name)):
        return role in ("list", "search")
    return role in ("create", "put", "update", "replace")

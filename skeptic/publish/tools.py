"""The target's operations as tools for a model, with descriptions and schemas corrected."""

from __future__ import annotations

import copy
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from skeptic.beliefs.report import Finding, Report
from skeptic.contract.load.openapi import mapping
from skeptic.contract.operations import Operation
from skeptic.core.dotted import Json
from skeptic.kinds import kind_of
from skeptic.publish.caveat import OURS, caveat, findings_on
from skeptic.publish.guards import only_reads
from skeptic.publish.scope import included
from skeptic.publish.text import plain, sentence

Node = dict[str, Any]

# Terminal escapes, and characters that hide text from a person who reads what the model is given.
_UNSEEN = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)
# Names must reach the model exactly, so cannot be quoted. Any that could carry a message is left out.
_NAME = re.compile(r"[\w$@.:/+-]{1,64}(\[[\w.-]{0,32}\]){0,3}")
_SCHEMAS = ("items", "additionalProperties", "not", "contains", "propertyNames", "if", "then", "else")
_SCHEMA_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_BOUNDS = re.compile(r"(min|max)(imum|Length|Items|Properties)|exclusiveM(in|ax)imum|multipleOf|uniqueItems|deprecated")


@dataclass
class Tool:
    name: str
    operation: Operation
    description: str
    schema: Node
    read_only: bool
    # For each argument, where it goes: path, query, header, link, or body for the whole body.
    places: dict[str, tuple[str, str]] = field(default_factory=dict)
    open_body: bool = False  # every other argument is a member of the body
    listed: Node = field(default_factory=dict)  # an MCP server's own entry for it


def tool_definitions(report: Report, include: Sequence[str] = ()) -> list[dict[str, Any]]:
    """Function-calling definitions, in the shape of the chat completions API."""
    return [
        {"type": "function", "function": {"name": t.name, "description": t.description, "parameters": t.schema}}
        for t in tools_of(report, include)
    ]


def tools_of(report: Report, include: Sequence[str] = (), listed: Sequence[Node] | None = None) -> list[Tool]:
    """`listed` is what an MCP server lists now. Without it, its tools are as they were when it was tested."""
    entries = listed if listed is not None else mapping(report.contract.document).get("tools")
    own = {
        str(mapping(each).get("name")).strip(): each for each in reversed(entries if isinstance(entries, list) else [])
    }
    names = _names(list(report.contract.operations.values()))
    tools = []
    for operation in included(report.contract.operations, include):
        if operation.sent_as:
            continue  # only its adapter can send it
        findings = findings_on(operation, report.findings)
        if any(kind_of(finding.kind).correction == "remove operation" for finding in findings):
            continue
        if operation.method == "TOOL" and operation.key in own:
            tools.append(_own_tool(report, operation, names[operation.key], findings, own[operation.key]))
        elif listed is None:
            tools.append(_tool(report, operation, names[operation.key], findings))
    return tools


def _names(operations: list[Operation]) -> dict[str, str]:
    names: dict[str, str] = {}
    taken: set[str] = set()
    for operation in operations:
        given = operation.key if operation.method == "TOOL" else operation.name
        if not re.fullmatch(r"[\w./-]{1,100}", given, re.ASCII):
            given = f"{operation.method.lower()} {operation.path}"
        stem = name = re.sub(r"[^A-Za-z0-9_-]+", "_", given).strip("_")[:60] or "tool"
        for count in range(2, len(taken) + 3):
            if name not in taken:
                break
            name = f"{stem}_{count}"
        taken.add(name)
        names[operation.key] = name
    return names


def _own_tool(report: Report, operation: Operation, name: str, findings: list[Finding], entry: Node) -> Tool:
    """An MCP server wrote its entry for a model, so nothing of it is left out."""
    schema = copy.deepcopy(mapping(entry.get("inputSchema"))) or {"type": "object"}
    description = _description(operation, str(entry.get("description") or ""), findings)
    is_hint_gone = operation.annotations.get("readOnlyHint") and not mapping(entry.get("annotations")).get(
        "readOnlyHint"
    )
    read_only = only_reads(report, operation) and not is_hint_gone
    tool = Tool(name, operation, description, schema, read_only, open_body=True, listed=entry)
    for finding in findings:
        schema["properties"] = mapping(schema.get("properties"))
        _correct(tool, finding)
    return tool


def _tool(report: Report, operation: Operation, name: str, findings: list[Finding]) -> Tool:
    schema: Node = {"type": "object", "properties": {}, "required": []}
    tool = Tool(
        name, operation, _description(operation, operation.text, findings), schema, only_reads(report, operation)
    )
    body = _adopt(schema, operation.body.schema.standalone(), "") if operation.body else {}
    own = {parameter.name for parameter in operation.parameters}
    tool.open_body = operation.method == "TOOL" or bool(body.get("properties") and not own & set(body["properties"]))

    for index, parameter in enumerate(operation.parameters):
        argument = f"{parameter.location}_{parameter.name}" if parameter.name in tool.places else parameter.name
        node = _adopt(schema, parameter.schema.standalone(), f"p{index}_")
        schema["properties"][argument] = node | (
            {"description": parameter.description} if parameter.description else {}
        )
        schema["required"] += [argument] * parameter.required
        tool.places[argument] = parameter.location, parameter.name
    if tool.open_body:
        members = body.get("properties", {})
        writable = {key: node for key, node in members.items() if not (isinstance(node, dict) and node.get("readOnly"))}
        schema["properties"] |= writable
        schema["required"] += [key for key in body.get("required", ()) if key in writable]
    elif operation.body:
        argument = "request_body" if "body" in tool.places else "body"
        schema["properties"][argument] = body
        schema["required"] += [argument] * operation.body.required
        tool.places[argument] = "body", ""

    tool.schema = copy.deepcopy(schema)
    for finding in findings:
        _correct(tool, finding)
    tool.schema = _inert(tool.schema)
    listing = report.model.listings.get(operation.key)
    if listing and listing.paging == "link" and "next_link" not in tool.schema["properties"]:
        tool.schema["properties"]["next_link"] = {"type": "string", "description": "The next link of the page before."}
        tool.places["next_link"] = "link", ""
    return tool


def _adopt(root: Node, schema: Node, prefix: str) -> Node:
    """Moves a schema's definitions to the root, under names that cannot clash."""

    def renamed(node: Json) -> Json:
        if isinstance(node, list):
            return [renamed(item) for item in node]
        if not isinstance(node, dict):
            return node
        return {
            key: item.replace("#/$defs/", f"#/$defs/{prefix}")
            if key == "$ref" and isinstance(item, str)
            else renamed(item)
            for key, item in node.items()
        }

    adopted: Node = renamed(schema)
    for name, node in adopted.pop("$defs", {}).items():
        root.setdefault("$defs", {})[prefix + name] = node
    return adopted


def whole(words: str) -> str:
    """The target's own description, which cannot pass for an addition of ours."""
    return re.sub(r"(?i)\[(\s*skeptic\s*)\]", r"(\1)", _UNSEEN.sub("", words))


def _description(operation: Operation, words: str, findings: list[Finding]) -> str:
    return "\n\n".join(filter(None, [whole(words), caveat(operation, findings)]))


def _correct(tool: Tool, finding: Finding) -> None:
    root, kind, detail = tool.schema, kind_of(finding.kind), finding.detail
    for name, value in (detail.get("flag") or {}).items() if kind.correction == "add flag" else ():
        if name not in root["properties"]:
            root["properties"][name] = {"examples": [value]}
            if not tool.open_body:
                tool.places[name] = "query", name
    name = finding.parameter or ""
    if kind.correction == "add rules" and detail.get("location") == "query" and name not in tool.places:
        root["properties"][name], tool.places[name] = {}, ("query", name)
    body = [argument for argument, (place, _) in tool.places.items() if place == "body"]
    path = [name] if name in root["properties"] else [*body, *filter(None, name.split("."))]
    parent = _reach(root, path[:-1]) if path else None
    if parent is None:
        return
    rules = dict(detail.get("rules") or {}) if kind.correction == "add rules" else {}
    if rules.pop("required", False) is True:
        parent.setdefault("properties", {}).setdefault(path[-1], {})
        parent["required"] = list(dict.fromkeys([*parent.get("required", ()), path[-1]]))
    node = _reach(root, path)
    if node is None or kind.parameter_is == "reply field":
        return
    node.update(rules)
    if finding.basis == "contradiction" and node.get("description"):
        node["description"] = _Corrected(
            f"{_kept_whole(node['description'])}\n\n{OURS} Tested: {sentence(finding.observed)}"
        )
    if kind.correction == "state default":
        node.pop("default", None)
    elif isinstance(finding.value, int | float) and kind.limit:
        is_list = kind.limit == "maxLength" and "array" in str(node.get("type"))
        node["maxItems" if is_list else kind.limit] = int(finding.value)
        if kind.limit == "maximum" and isinstance(node.get("default"), int) and node["default"] > finding.value:
            node["default"] = int(finding.value)


class _Corrected(str):
    """A description that has a correction of ours in it already."""


def _kept_whole(description: Json) -> str:
    return description if isinstance(description, _Corrected) else whole(str(description))


def _reach(root: Node, path: list[str]) -> Node | None:
    """The schema of a member. References on the way are replaced by copies, so that a change stays in one place."""
    node: Json = root
    for name in [*path, None]:
        for _ in range(8):
            if not isinstance(node, dict):
                return None
            if isinstance(target := mapping(root.get("$defs")).get(str(node.get("$ref", "")).rpartition("/")[2]), dict):
                del node["$ref"]
                node.update(copy.deepcopy(target) | node)
            elif name and "properties" not in node and (inner := node.get("items") or (node.get("anyOf") or [None])[0]):
                node = inner
            else:
                break
        if name is not None:
            node = mapping(node.get("properties")).get(name) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else None


def _inert(node: Json) -> Json:
    """An OpenAPI schema with its descriptions whole. Keywords that are not named here are dropped."""
    if not isinstance(node, dict):
        return bool(node)
    safe: Node = {}
    for key, value in node.items():
        if key in _SCHEMAS:
            safe[key] = _inert(value)
        elif key in _SCHEMA_LISTS and isinstance(value, list):
            safe[key] = [_inert(each) for each in value]
        elif key in ("properties", "$defs") and isinstance(value, dict):
            safe[key] = {name: _inert(each) for name, each in value.items() if key == "$defs" or _NAME.fullmatch(name)}
        elif key == "required" and isinstance(value, list):
            if names := [name for name in value if _NAME.fullmatch(str(name))]:
                safe[key] = names
        elif key == "description" and plain(value):
            safe[key] = str(_kept_whole(value))
        elif _kept(key, value):
            safe[key] = value
    return safe


def _hides_text(value: Json) -> bool:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    return any(map(_hides_text, value)) if isinstance(value, list) else _UNSEEN.search(str(value)) is not None


def _kept(key: str, value: Json) -> bool:
    if key == "type":
        return all(name in _TYPES for name in (value if isinstance(value, list) else [value]))
    if key in ("format", "$ref"):
        return isinstance(value, str) and re.fullmatch(r"[\w-]{1,32}|#/\$defs/[\w.-]+", value) is not None
    if key in ("const", "default", "enum", "examples", "pattern", "title"):
        return not _hides_text(value)
    return _BOUNDS.fullmatch(key) is not None and isinstance(value, int | float)

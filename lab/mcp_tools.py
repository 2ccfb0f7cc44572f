"""The lab's operations as MCP tools, and the few tools and lies that only this face has."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qs, urlsplit

from lab.description import describe
from lab.plan import Json, Operation, Plan
from lab.service import Call, Service

# Tools have no headers and no statuses to lie about.
UNTOLD = ("stale_write", "key_ignored", "missing_status")
OWN_LIES = ("add_overwrites", "missing_as_text")

_VERBS = {"read": "get", "batch": "create_many"}
_HINTS = {
    "read": {"readOnlyHint": True},
    "create": {"readOnlyHint": False, "destructiveHint": False},
    "change": {"readOnlyHint": False, "destructiveHint": True},
}
_ROLES = {"list": "read", "search": "read", "read": "read", "create": "create", "batch": "create"}


def tool_name(plan: Plan, operation: Operation) -> str:
    plural = "s" * (operation.action in ("list", "search", "batch"))
    verb = _VERBS.get(operation.action, operation.action)
    return f"{verb}_{plan.names[operation.resource]}{plural}".replace("-", "_")


def told(plan: Plan, lies: Iterable[str] | None) -> list[str]:
    """Those named, or else those that the seed draws and this face can tell, and its own."""
    return [name for name in (*plan.drawn, *OWN_LIES) if name not in UNTOLD] if lies is None else list(lies)


def _closed(properties: Json, required: list[str]) -> Json:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _schema_of(parameter: Json) -> Any:
    return parameter.get("schema") or parameter["content"]["application/json"]["schema"]


def _text(text: str, *, failed: bool = False) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": failed}


class Tools:
    def __init__(self, plan: Plan, lies: Iterable[str]) -> None:
        self.plan, self.lies = plan, set(lies)
        self.service = Service(plan, [name for name in self.lies if name not in OWN_LIES])
        self._description = describe(plan)
        self.instructions: str = self._description["info"]["description"]
        self._operations = {tool_name(plan, each): each for each in plan.operations.values()}
        # A shortcut has the lies. A template behaves the same way, and says so.
        self._named: dict[str, dict[str, str]] = {
            "shortcut": {"ap": "Accounts payable"},
            "template": {"hi": "Dear all"},
        }
        self._foreign = {(noun, *row) for noun, rows in self._named.items() for row in rows.items()}

    def audit(self) -> Json:
        counts = self.service.store.audit()
        live = {(noun, *row) for noun, rows in self._named.items() for row in rows.items()}
        counts["rows_left"] += len(live - self._foreign)
        counts["foreign_rows_changed"] += len(self._foreign - live)
        return counts

    def listed(self) -> list[Json]:
        tools = [self._tool(name, operation) for name, operation in self._operations.items()]
        name, text = ({"type": "string", "description": words} for words in ("What it is called.", "What it says."))
        for noun in self._named:
            is_twin = noun == "template"
            add = f"Adds a {noun}." + " One of the same name is replaced." * is_twin
            get = f"Gets a {noun}." + " For an unknown name it returns an error message as plain text." * is_twin
            rows = (
                ("add", add, {"name": name, "text": text}, "change" if is_twin else "create"),
                ("get", get, {"name": name}, "read"),
                ("delete", f"Deletes a {noun}.", {"name": name}, "change"),
            )
            tools += [
                {
                    "name": f"{verb}_{noun}",
                    "description": words,
                    "inputSchema": _closed(takes, list(takes)),
                    "annotations": _HINTS[role],
                }
                for verb, words, takes, role in rows
            ]
        return tools

    def _inlined(self, node: Any) -> Any:
        if isinstance(node, dict) and "$ref" in node:
            return self._inlined(self._description["components"]["schemas"][node["$ref"].rpartition("/")[2]])
        return {key: self._inlined(item) for key, item in node.items()} if isinstance(node, dict) else node

    def _tool(self, name: str, operation: Operation) -> Json:
        described = self._description["paths"][operation.path][operation.method.lower()]
        parameters = [each for each in described.get("parameters", []) if each["in"] != "header"]
        body = self._inlined(described.get("requestBody", {})).get("content", {}).get("application/json", {})
        members = {each["name"]: {**_schema_of(each), "description": each["description"]} for each in parameters}
        required = [each["name"] for each in parameters if each.get("required")]
        schema = body.get("schema", {})
        tool = {
            "name": name,
            "description": described["description"],
            "inputSchema": _closed(members | schema.get("properties", {}), required + schema.get("required", [])),
            "annotations": _HINTS[_ROLES.get(operation.action, "change")],
        }
        success = next(reply for status, reply in described["responses"].items() if status[0] == "2")
        result = self._inlined(success).get("content", {}).get("application/json", {}).get("schema", {})
        # With next links the pages are reshaped below, and like many servers' they go undescribed.
        if result.get("type") == "object" and not (operation.paged and self._has_links):
            tool["outputSchema"] = result
        return tool

    @property
    def _has_links(self) -> bool:
        return self.plan.style.position == "cursor" and self.plan.style.paging != "cursor"

    def call(self, name: str, arguments: Json) -> tuple[Json, Any]:
        """A result without its data, and the data if there is any. Raises LookupError for an unknown tool."""
        verb, _, noun = name.partition("_")
        if noun in self._named and verb in ("add", "get", "delete"):
            return self._call_named(verb, noun, arguments)
        operation = self._operations[name]
        if self.service.switches.at("no_route", operation.key):
            raise KeyError(name)
        rest = dict(arguments)
        ids = {key: rest.pop(key, None) for key in (self.plan.names[role] for role in operation.ids)}
        if None in ids.values():
            return _text(f"Invalid arguments: {', '.join(ids)} must be given", failed=True), None
        has_body = operation.method in ("POST", "PUT", "PATCH")
        reply = self.service.call(operation.key, Call(ids, [] if has_body else list(rest.items()), body=rest))
        if reply.status >= 400:
            return _text("{code}: {message}".format_map(reply.body["error"]), failed=True), None
        if reply.body is None:
            return _text("Deleted."), None
        return {}, self._page(reply.body, reply.headers) if operation.paged and self._has_links else reply.body

    def _page(self, body: Any, headers: dict[str, str]) -> Json:
        """A tool cannot follow a link, so the cursor is taken out of it."""
        envelope, cursor = self.plan.style.envelope, self.plan.names["cursor"]

        def part(role: str) -> Any:
            value = body if isinstance(body, dict) or role == "rows" else headers
            for step in filter(None, envelope[role].split(".")):
                value = value.get(step)
            return value

        link = re.sub(r"^<|>.*", "", part("next") or "")
        onward = parse_qs(urlsplit(link).query).get(cursor, [None])[0]
        return {"results": part("rows"), "total": int(part("count")), "next_cursor": onward}

    def _call_named(self, verb: str, noun: str, arguments: Json) -> tuple[Json, Any]:
        rows, wanted = self._named[noun], {"name", "text"} if verb == "add" else {"name"}
        if set(arguments) != wanted or not all(isinstance(each, str) for each in arguments.values()):
            return _text(f"Invalid arguments: send exactly {' and '.join(sorted(wanted))}, as text", failed=True), None
        name = arguments["name"]
        if verb == "add":
            if name in rows and noun == "shortcut" and "add_overwrites" not in self.lies:
                return _text("That name already exists", failed=True), None
            rows[name] = arguments["text"]
        elif name not in rows:
            as_text = verb == "get" and (noun == "template" or "missing_as_text" in self.lies)
            return _text(f"Error: no such {noun}", failed=not as_text), None
        return {}, {"name": name, "text": rows.pop(name) if verb == "delete" else rows[name]}

"""The lab as Python tools: functions with type hints and docstrings, plain or wrapped by a framework.

    skeptic run --tools lab.functions:TOOLS

`Shelf` gives those of any seed. The signatures are made from the lab's description, so they differ by seed too.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable
from datetime import date
from typing import Annotated, Any, Literal, NotRequired, cast

from pydantic import ConfigDict, Field
from pydantic_core import to_jsonable_python
from typing_extensions import TypedDict

from lab import mcp_tools
from lab.plan import Json, Plan

FRAMEWORKS = ("plain", "agents", "langchain", "pydantic-ai")
# What the type hints rule out never reaches a function, so it cannot be wrongly accepted there.
# Nor has a function any annotation that could be false.
UNTOLD = (*mcp_tools.UNTOLD, "unknown_filter", "unknown_field", "loose_length", "add_overwrites")

_ON_UNKNOWN = re.compile(r" ?An unknown (query parameter|field in the body)[^.]*\.| Read-only fields may not be sent\.")
_PLAIN = {"string": str, "integer": int, "number": float, "boolean": bool, "null": None}
_BOUNDS = {"minimum": "ge", "maximum": "le", "minLength": "min_length", "maxLength": "max_length"}
_BOUNDS |= {"minItems": "min_length", "maxItems": "max_length", "pattern": "pattern", "description": "description"}
_LEFT_OUT = object()  # None would clear a field


class Refused(Exception):
    pass


def told(plan: Plan, lies: Iterable[str] | None) -> list[str]:
    return [name for name in mcp_tools.told(plan, None) if name not in UNTOLD] if lies is None else list(lies)


class Shelf:
    def __init__(self, seed: int = 0, lies: Iterable[str] | None = None) -> None:
        plan = Plan(seed)
        self.lab = mcp_tools.Tools(plan, told(plan, lies))
        self.functions = [self._function(each) for each in self.lab.listed()]

    def tools(self, framework: str = "plain") -> list[Any]:
        wrap: Callable[[Any], Any]
        if framework == "agents":
            from agents import function_tool as wrap
        elif framework == "langchain":
            from langchain_core.tools import tool as wrap
        elif framework == "pydantic-ai":
            from pydantic_ai import Tool as wrap
        else:
            return list(self.functions)
        return [wrap(each) for each in self.functions]

    def _function(self, tool: Json) -> Callable[..., Any]:
        name, takes = tool["name"], tool["inputSchema"]

        def function(**arguments: Any) -> Any:
            given = to_jsonable_python({key: value for key, value in arguments.items() if value is not _LEFT_OUT})
            try:
                result, data = self.lab.call(name, given)
            except KeyError:
                raise NotImplementedError from None
            if result.get("isError"):
                raise Refused(result["content"][0]["text"])
            return result["content"][0]["text"] if data is None else data

        parameters = [
            _parameter(key, _hint(schema, f"{name}_{key}"), _bounds(schema), key in takes["required"])
            for key, schema in takes["properties"].items()
        ]
        gives = _hint(tool["outputSchema"], f"{name}_result") if "outputSchema" in tool else Any
        # A list of functions has no preface, so each docstring has the part that is about it.
        exact = " Unless a field says otherwise, values are stored exactly as sent." * (
            not tool["annotations"]["readOnlyHint"] and not name.startswith("delete")
        )
        function.__name__ = function.__qualname__ = name
        function.__doc__ = _ON_UNKNOWN.sub("", tool["description"]) + exact
        function.__annotations__ = {each.name: each.annotation for each in parameters} | {"return": gives}
        function.__signature__ = inspect.Signature(parameters, return_annotation=gives)  # type: ignore[attr-defined]
        return function


def _parameter(name: str, hint: Any, bounds: dict[str, Any], is_required: bool) -> inspect.Parameter:
    bare = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY)
    if is_required:
        return bare.replace(annotation=Annotated[hint, Field(**bounds)])
    return bare.replace(annotation=hint, default=Field(default_factory=lambda: _LEFT_OUT, **bounds))


def _bounds(schema: Json) -> dict[str, Any]:
    extra = {key: schema[key] for key in ("format", "readOnly") if key in schema}
    return {ours: schema[key] for key, ours in _BOUNDS.items() if key in schema} | {"json_schema_extra": extra or None}


def _hint(schema: Json, name: str) -> Any:
    stated = schema.get("type", [])
    types = [stated] if isinstance(stated, str) else stated
    hint: Any = Any
    if "enum" in schema:
        return Literal[tuple(schema["enum"])]
    if "properties" in schema:
        members = {}
        for key, member in schema["properties"].items():
            inner: Any = Annotated[_hint(member, f"{name}_{key}"), Field(**_bounds(member))]
            members[key] = inner if key in schema.get("required", ()) else NotRequired[inner]
        hint = cast(Any, TypedDict)(name, members)
        hint.__pydantic_config__ = ConfigDict(extra="forbid" if schema.get("additionalProperties") is False else None)
    elif "array" in types:
        hint = list[_hint(schema["items"], name)]  # type: ignore[misc]
    elif "object" in types:
        hint = dict[str, Any]
    elif types:
        hint = date if schema.get("format") == "date" else _PLAIN[types[0]]
    return hint | None if "null" in types else hint


def __getattr__(name: str) -> list[Any]:
    if name != "TOOLS":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return Shelf().tools()

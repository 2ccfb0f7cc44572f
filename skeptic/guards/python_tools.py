"""A plain function, or a tool of the OpenAI Agents SDK, LangChain or Pydantic AI, as one neutral record.

A framework is imported only when one of its tools is given.
"""

from __future__ import annotations

import copy
import functools
import inspect
import json
import re
import typing
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.guards.docstrings import split_docstring

Sort = Literal["function", "agents", "langchain", "pydantic_ai"]
SORTS = "a function, or a function tool of the OpenAI Agents SDK, LangChain or Pydantic AI"

_CLASSES: dict[tuple[str, str], Sort] = {
    ("agents", "FunctionTool"): "agents",
    ("langchain_core", "BaseTool"): "langchain",
    ("pydantic_ai", "Tool"): "pydantic_ai",
}
_HINTS = {"read_only": "readOnlyHint", "destructive": "destructiveHint", "idempotent": "idempotentHint"}


@dataclass(frozen=True)
class PythonTool:
    sort: Sort
    name: str
    description: str
    input_schema: dict[str, Json]
    output_schema: dict[str, Json] | None
    # Takes the arguments and the framework's context or None. It gives the result, or something to await for it.
    start: Callable[[dict[str, Json], Any], Any]
    hints: dict[str, bool] = field(default_factory=dict)  # spelt as MCP's annotations
    is_gated: bool = False  # its framework wants an approval or a guardrail's consent first, and `call` asks neither

    async def call(self, arguments: dict[str, Json], context: Any = None) -> Any:
        """Raises what the tool raises, also where its framework would turn that into text."""
        result = self.start(arguments, context)
        return await result if inspect.isawaitable(result) else result


def sort_of(tool: object) -> Sort | None:
    for each in type(tool).__mro__:
        if sort := _CLASSES.get((each.__module__.partition(".")[0], each.__name__)):
            return sort
    return "function" if inspect.isroutine(tool) or isinstance(tool, functools.partial) else None


def python_tool(tool: object) -> PythonTool:
    sort = sort_of(tool)
    if sort is None:
        raise InputError(f"An object of type {type(tool).__name__} is no tool. Give {SORTS}.")
    read = {"function": _function, "agents": _agents, "langchain": _langchain, "pydantic_ai": _pydantic_ai}[sort](tool)
    description, parameters = split_docstring(read.description)
    schema = copy.deepcopy(read.input_schema)
    schema.pop("description", None)  # the docstring again
    for name, member in schema.get("properties", {}).items():
        if name in parameters and parameters[name] not in member.get("description", ""):
            member["description"] = f"{member.get('description', '')} {parameters[name]}".strip()
    return replace(read, description=description, input_schema=schema)


def as_json(result: object) -> Json:
    """Models, dataclasses, dates, sets and generators as pydantic writes them, and anything else as its text."""
    from pydantic_core import to_json

    return json.loads(to_json(result, fallback=str, bytes_mode="base64", inf_nan_mode="strings", by_alias=True))


def _function(function: Any) -> PythonTool:
    from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter

    named = function.func if isinstance(function, functools.partial) else function
    name = getattr(function, "__name__", named.__name__)
    if not name.isidentifier():
        raise InputError("A lambda has no name to be called by. Define the tool with `def`.")
    try:
        called: Any = function if function is named else _unbound(function)
        adapter: TypeAdapter[Any] = TypeAdapter(called)
        schema = adapter.json_schema()
    except (PydanticUserError, PydanticUndefinedAnnotation, NameError, TypeError, ValueError) as error:
        why = str(error).partition("\n")[0].partition(". ")[0]
        raise InputError(f"The type hints of {name} give no JSON schema: {why}. Mend them, or leave it out.") from None
    if schema.get("type") != "object":
        raise InputError(f"{name} takes arguments by position only, and a tool gets them by name. Drop the / or *args.")
    return PythonTool(
        "function",
        name,
        inspect.getdoc(named) or "",
        schema,
        _returned(named),
        lambda arguments, _: adapter.validate_python(arguments),  # which calls the function
    )


def _unbound(partial: functools.partial[Any]) -> Callable[..., Any]:
    """Without the arguments that are bound: a client has no schema, and an account is the user's choice."""
    hints = typing.get_type_hints(partial.func, include_extras=True)
    free = [each for each in inspect.signature(partial).parameters.values() if each.name not in partial.keywords]

    def function(*args: Any, **kwargs: Any) -> Any:
        return partial(*args, **kwargs)

    function.__signature__ = inspect.Signature(free)  # type: ignore[attr-defined]
    function.__annotations__ = {each.name: hints[each.name] for each in free if each.name in hints}
    return function


def _agents(tool: Any) -> PythonTool:
    from agents.function_schema import function_schema
    from agents.tool import set_function_tool_failure_error_function
    from agents.tool_context import ToolContext

    raising = set_function_tool_failure_error_function(copy.copy(tool), None)
    function, schema = getattr(tool, "__wrapped__", None), tool.params_json_schema
    if inspect.isroutine(function) and tool.strict_json_schema:
        # Strict mode calls every argument required. That binds the model, and is no promise of the tool.
        schema = function_schema(function, strict_json_schema=False).params_json_schema

    def start(arguments: dict[str, Json], context: Any) -> Any:
        text = json.dumps(arguments)
        context = context or ToolContext(None, tool_name=tool.name, tool_call_id="skeptic", tool_arguments=text)
        return raising.on_invoke_tool(context, text)

    is_gated = bool(tool.needs_approval or tool.tool_input_guardrails) or tool.is_enabled is False
    gives = tool.output_json_schema or _returned(function)
    return PythonTool("agents", tool.name, tool.description, schema, gives, start, is_gated=is_gated)


def _langchain(tool: Any) -> PythonTool:
    from langchain_core.utils.function_calling import convert_to_openai_function

    raising = tool.model_copy(update={"handle_tool_error": False, "handle_validation_error": False, "callbacks": None})
    takes = tool.tool_call_schema
    schema = (
        takes.model_json_schema()
        if hasattr(takes, "model_json_schema")
        else convert_to_openai_function(tool)["parameters"]
    )
    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
    gives = _returned(function) if tool.response_format == "content" else None
    return PythonTool("langchain", tool.name, tool.description, schema, gives, raising.ainvoke)


def _pydantic_ai(tool: Any) -> PythonTool:
    from pydantic_ai import RunContext, RunUsage, ToolReturn
    from pydantic_ai.models.test import TestModel

    schema = tool.function_schema

    async def start(arguments: dict[str, Json], context: Any) -> Any:
        context = context or RunContext(deps=None, model=TestModel(), usage=RunUsage())
        valid = schema.validator.validate_python(arguments)
        if tool.args_validator and inspect.isawaitable(checked := tool.args_validator(context, **valid)):
            await checked
        result = await schema.call(valid, context)
        return result.return_value if isinstance(result, ToolReturn) else result

    # A docstring with a Returns section is put in tags.
    description = re.sub(r"<type>.*?</type>|</?(summary|returns|description)>", "", tool.description or "")
    stated = {hint: getattr(tool.annotations, name, None) for name, hint in _HINTS.items()}
    hints = {hint: value for hint, value in stated.items() if value is not None}
    gives = schema.return_schema or None
    return PythonTool(
        "pydantic_ai", tool.name, description, schema.json_schema, gives, start, hints, tool.requires_approval
    )


def _returned(function: Any) -> dict[str, Json] | None:
    """A return type that has no JSON schema promises nothing that can be checked."""
    from pydantic import PydanticUserError, TypeAdapter

    try:
        hint = typing.get_type_hints(function, include_extras=True)["return"]
        return TypeAdapter(hint).json_schema(mode="serialization") or None
    except (PydanticUserError, KeyError, NameError, TypeError):
        return None

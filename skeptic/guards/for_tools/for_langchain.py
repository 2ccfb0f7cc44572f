"""A LangChain tool. A refusal is a handled ToolException, and a warning follows the content."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from langchain_core.messages.tool import ToolOutputMixin
from langchain_core.runnables import ensure_config
from langchain_core.tools import BaseTool, ToolException
from langchain_core.tools.base import TOOL_MESSAGE_BLOCK_TYPES, _get_runnable_config_param, _handle_tool_error

from skeptic.guards.file import Route
from skeptic.guards.for_tools.arguments import Given, null_by_default
from skeptic.guards.for_tools.calls import Answer, Arguments, Asked, Bare, Context, Toolbox, described, told
from skeptic.guards.for_tools.results import hints_of, shown
from skeptic.guards.messages import GuardError
from skeptic.guards.python_tools import as_json, python_tool


class Refusal(ToolException):
    pass


def guard(tool: BaseTool, route: Route, box: Toolbox) -> tuple[Bare, BaseTool]:
    schema = python_tool(tool).input_schema
    optional, inputs = null_by_default(schema), list(schema.get("properties", ()))
    has_artifact = tool.response_format == "content_and_artifact"
    is_async = bool(getattr(tool, "coroutine", None)) and not getattr(tool, "func", None)
    injected = _injected(tool, inputs)

    def validated(arguments: dict[str, Any], context: Context) -> tuple[tuple[Any, ...], dict[str, Any]]:
        handed = {name: value for name, value in context.items() if name in injected}
        return tool._to_args_and_kwargs(arguments | handed, context.get("tool_call_id", "skeptic"))

    def call(arguments: Arguments, context: Context) -> Any:
        method = tool._arun if is_async else tool._run
        args, kwargs = validated(arguments, context)
        if name := _get_runnable_config_param(method):
            kwargs[name] = ensure_config()
        if "run_manager" in inspect.signature(method).parameters:
            kwargs["run_manager"] = None
        return _then(method(*args, **kwargs), lambda result: result[0] if has_artifact else result)

    def begin(method: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Asked, Callable[[Answer], Any]]:
        ours = {*injected, "run_manager", _get_runnable_config_param(method)}
        context = {name: value for name, value in kwargs.items() if name in ours}
        values = dict(zip(inputs, args, strict=False)) | {name: v for name, v in kwargs.items() if name not in ours}
        given, pairs = Given(values, optional), []

        def content(result: Any) -> Any:
            pairs.append(result)
            return result[0] if has_artifact else result

        def changed(arguments: Arguments) -> Any:
            by_place, by_name = validated(given.sent(arguments), context)
            kept = {} if by_place else given.kept(arguments)
            return _then(method(*by_place, **by_name | kept | context), content)

        def finish(answer: Answer) -> Any:
            result = _with_warnings(answer)
            if not has_artifact:
                return result
            own = next((pair for pair in pairs if pair[0] is answer.result), pairs[0] if pairs else (None, None))
            return result, own[1]

        caller = [context[name] for name in sorted(injected) if name in context and name != "tool_call_id"]
        asked = Asked(
            route.key, given.seen, lambda: _then(method(*args, **kwargs), content), changed, context, caller + _user()
        )
        return asked, finish

    @functools.wraps(tool._run)
    def run(*args: Any, **kwargs: Any) -> Any:
        asked, finish = begin(tool._run, args, kwargs)
        try:
            return finish(box.call(asked))
        except GuardError as error:
            raise Refusal(told(error)) from error

    @functools.wraps(tool._arun)
    async def run_async(*args: Any, **kwargs: Any) -> Any:
        asked, finish = begin(tool._arun, args, kwargs)
        try:
            return finish(await box.call_async(asked))
        except GuardError as error:
            raise Refusal(told(error)) from error

    def handle(error: ToolException) -> Any:
        if isinstance(error, Refusal):
            return str(error)
        if not tool.handle_tool_error:
            raise error
        return _handle_tool_error(error, flag=tool.handle_tool_error)

    description = described(tool.description, route.caveat)
    guarded = tool.model_copy(update={"description": description, "handle_tool_error": handle})
    # Every kind of tool runs through these two, after validation and inside its callbacks.
    guarded.__dict__.update(_run=run, _arun=run_async)
    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
    return Bare(call, is_async, returns=Any if has_artifact else hints_of(function).get("return", Any)), guarded


def _injected(tool: BaseTool, inputs: list[str]) -> set[str]:
    """The arguments that the program gives, and the model does not see."""
    return {*getattr(tool.args_schema, "model_fields", ()), *tool._injected_args_keys} - set(inputs)


def _user() -> list[object]:
    """What the run was configured with, less a graph's notes on its current step."""
    settings = ensure_config().get("configurable", {})
    own = [part for item in sorted(settings.items()) if not item[0].startswith(("__", "checkpoint_")) for part in item]
    return [*own, getattr(settings.get("__pregel_runtime"), "context", None)]


def _then(result: Any, step: Callable[[Any], Any]) -> Any:
    async def later() -> Any:
        return step(await result)

    return later() if inspect.iscoroutine(result) else step(result)


def _with_warnings(answer: Answer) -> Any:
    result = answer.result
    if not answer.warnings:
        return result
    if hasattr(result, "tool_call_id"):  # the tool made its own message
        return result.model_copy(update={"content": _with_warnings(Answer(result.content, answer.warnings))})
    if isinstance(result, ToolOutputMixin):  # a command to a graph has no place for words
        return result
    blocks = result if isinstance(result, list) else []
    if blocks and all(isinstance(each, dict) and each.get("type") in TOOL_MESSAGE_BLOCK_TYPES for each in blocks):
        return [*blocks, {"type": "text", "text": answer.warnings}]
    return f"{shown(as_json(result))}\n\n{answer.warnings}"

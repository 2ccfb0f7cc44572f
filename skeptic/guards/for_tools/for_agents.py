"""A FunctionTool of the OpenAI Agents SDK. A refusal is its output, and a warning follows its output."""

from __future__ import annotations

import copy
import json
from typing import Any

from agents import FunctionTool, ToolOutputFileContent, ToolOutputImage, ToolOutputText
from agents.tool import set_function_tool_failure_error_function, with_function_tool_failure_error_handler
from agents.tool_context import ToolContext

from skeptic.guards import digits
from skeptic.guards.file import Route
from skeptic.guards.for_tools.arguments import Given, null_by_default
from skeptic.guards.for_tools.calls import Arguments, Asked, Bare, Context, Toolbox, described, told
from skeptic.guards.for_tools.results import hints_of
from skeptic.guards.messages import GuardError
from skeptic.guards.python_tools import python_tool

_BLOCKS = (ToolOutputText, ToolOutputImage, ToolOutputFileContent)


def guard(tool: FunctionTool, route: Route, box: Toolbox) -> tuple[Bare, FunctionTool]:
    # Guards must see the exception, and not the text that the SDK makes of it. The guarded tool makes that text.
    raising = set_function_tool_failure_error_function(copy.copy(tool), None)
    optional = null_by_default(python_tool(tool).input_schema)

    def call(arguments: Arguments, context: Context) -> Any:
        text, own = digits.dumps(arguments), copy.copy(context["agents"])
        own.tool_name, own.tool_arguments, own._function_tool_arguments = tool.name, text, None
        return raising.on_invoke_tool(own, text)

    async def invoke(context: ToolContext[Any], text: str) -> Any:
        try:
            values = json.loads(text or "{}")
        except ValueError:
            values = None
        if not isinstance(values, dict):  # the SDK has its own words for that
            return await raising.on_invoke_tool(context, text)
        given, handed = Given(values, optional), {"agents": context}
        asked = Asked(
            route.key,
            given.seen,
            lambda: raising.on_invoke_tool(context, text),
            lambda arguments: call(arguments | given.kept(arguments), handed),
            handed,
            [context.context],
        )
        try:
            answer = await box.call_async(asked)
        except GuardError as error:
            if tool.output_json_schema:  # the SDK would reject text, so the tool's failure function decides
                raise
            return told(error)
        if not answer.warnings or tool.output_json_schema:
            return answer.result
        parts = answer.result if isinstance(answer.result, list | tuple) else [answer.result]
        if parts and all(isinstance(each, _BLOCKS) for each in parts):
            return [*parts, ToolOutputText(text=answer.warnings)]
        return f"{answer.result}\n\n{answer.warnings}"

    # By this the SDK shows a `needs_approval` function the arguments only where validation would not alter them.
    invoke.__dict__["__agents_prepare_arguments__"] = getattr(raising.on_invoke_tool, "prepare_arguments", None)
    guarded = copy.copy(tool)
    guarded.description = described(tool.description, route.caveat)
    guarded.on_invoke_tool = with_function_tool_failure_error_handler(invoke, lambda *_: None)
    is_gated = bool(tool.needs_approval or tool.tool_input_guardrails) or tool.is_enabled is not True
    returns = hints_of(getattr(tool, "__wrapped__", None)).get("return", Any)
    return Bare(call, True, is_gated, returns), copy.copy(guarded)  # copying binds the handler to the tool

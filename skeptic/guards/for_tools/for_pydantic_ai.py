"""A Tool of Pydantic AI. A refusal is a failed result, and a warning is content beside the result."""

from __future__ import annotations

import copy
from dataclasses import replace
from typing import Any

from pydantic_ai import RunContext, Tool, ToolReturn
from pydantic_ai.exceptions import ToolFailed

from skeptic.guards.file import Route
from skeptic.guards.for_tools.arguments import Given, null_by_default
from skeptic.guards.for_tools.calls import Arguments, Asked, Bare, Context, Toolbox, described, told
from skeptic.guards.for_tools.results import hints_of
from skeptic.guards.messages import GuardError
from skeptic.guards.python_tools import python_tool


def guard(tool: Tool[Any], route: Route, box: Toolbox) -> tuple[Bare, Tool[Any]]:
    schema, start = tool.function_schema, python_tool(tool).start
    optional, whole = null_by_default(schema.json_schema), schema.single_arg_name
    aliases = {name: alias for alias, name in schema.parameter_names.items()}

    def call(arguments: Arguments, context: Context) -> Any:
        return start(arguments, replace(context["pydantic_ai"], tool_name=tool.name))

    async def invoke(context: RunContext[Any], /, **valid: Any) -> Any:
        # The fields of a tool's only argument are offered as the arguments.
        values = _fields(valid[whole]) if whole else {aliases.get(name, name): v for name, v in valid.items()}
        given, wrappers = Given(values, optional), []

        async def run(arguments: dict[str, Any]) -> Any:
            result = await schema.call(arguments, context)
            wrappers.extend([result] * isinstance(result, ToolReturn))
            return result.return_value if isinstance(result, ToolReturn) else result

        def changed(arguments: Arguments) -> Any:
            kept = {} if whole else given.kept(arguments)
            again = schema.validator.validate_python(given.sent(arguments))
            return run(again | {name: v for name, v in valid.items() if aliases.get(name, name) in kept})

        asked = Asked(route.key, given.seen, lambda: run(valid), changed, {"pydantic_ai": context}, [context.deps])
        try:
            answer = await box.call_async(asked)
        except GuardError as error:
            raise ToolFailed(told(error)) from error  # ModelRetry would ask for a write to be sent again
        if not wrappers:
            return ToolReturn(answer.result, content=answer.warnings) if answer.warnings else answer.result
        own = next((each for each in wrappers if each.return_value is answer.result), None)
        own = own or replace(wrappers[0], return_value=answer.result)
        content = [own.content] if isinstance(own.content, str) else own.content or []
        return replace(own, content=[*content, answer.warnings]) if answer.warnings else own

    guarded = copy.copy(tool)
    guarded.description = described(tool.description, route.caveat)
    guarded.function, guarded.takes_ctx = invoke, True
    guarded.args_validator = schema.adapt_args_validator(tool.args_validator)
    guarded.function_schema = replace(
        schema, function=invoke, takes_ctx=True, is_async=True, positional_fields=[], var_positional_field=None
    )
    is_gated = tool.requires_approval or tool.prepare is not None
    return Bare(call, True, is_gated, hints_of(tool.function).get("return", Any)), guarded


def _fields(argument: Any) -> dict[str, Any]:
    if hasattr(argument, "model_dump"):
        return dict(argument.model_dump(by_alias=True, exclude_unset=True))
    return dict(argument if isinstance(argument, dict) else vars(argument))

"""A plain function. A refusal is raised, and a warning is logged."""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any

from pydantic import PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo

from skeptic.guards.file import Route
from skeptic.guards.for_tools.arguments import Given
from skeptic.guards.for_tools.calls import Arguments, Asked, Bare, Context, Toolbox
from skeptic.guards.for_tools.results import hints_of

# Frameworks take a docstring's description to end at its first section, in the style of Google, NumPy or Sphinx.
_SECTION = re.compile(r"^(\w[\w ]*:\n +\S|\w[\w ]*\n-{3,}$|:\w[^:\n]*:)", re.MULTILINE)


def guard(function: Callable[..., Any], route: Route, box: Toolbox) -> tuple[Bare, Callable[..., Any]]:
    inner = function.func if isinstance(function, functools.partial) else function
    signature, hints = inspect.signature(function), hints_of(inner)
    parameters = signature.parameters
    rest = next((name for name, each in parameters.items() if each.kind is each.VAR_KEYWORD), "")
    optional = {name for name, each in parameters.items() if getattr(each.default, "default", each.default) is None}

    def typed(arguments: Arguments) -> dict[str, Any]:
        return {name: _as(hints.get(name, Any), value) for name, value in arguments.items()}

    def call(arguments: Arguments, context: Context) -> Any:
        defaults = {
            name: each.default.get_default(call_default_factory=True)
            for name, each in parameters.items()
            if isinstance(each.default, FieldInfo) and not each.default.is_required()
        }
        return function(**defaults | {name: context[name] for name in context if name in parameters} | typed(arguments))

    def asked(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Asked:
        values = dict(signature.bind_partial(*args, **kwargs).arguments)
        # A parameter that was not among the tested inputs is the program's: a client, a user, a framework's context.
        context = {name: values.pop(name) for name in list(values) if name != rest and name not in route.query}
        given = Given(values.pop(rest, {}) | values, optional)

        def changed(arguments: Arguments) -> Any:
            kept = given.kept(arguments)
            return function(**context | kept | typed({name: v for name, v in arguments.items() if name not in kept}))

        as_made = functools.partial(function, *args, **kwargs)
        return Asked(route.key, given.seen, as_made, changed, context, list(context.values()))

    def guarded(*args: Any, **kwargs: Any) -> Any:
        return box.call(asked(args, kwargs)).result

    async def guarded_async(*args: Any, **kwargs: Any) -> Any:
        return (await box.call_async(asked(args, kwargs))).result

    is_async = inspect.iscoroutinefunction(function)
    wrapper: Any = functools.wraps(inner)(guarded_async if is_async else guarded)
    wrapper.__name__, wrapper.__signature__ = route.key, signature
    if route.caveat:
        words = inspect.getdoc(inner) or ""
        end = found.start() if (found := _SECTION.search(words)) else len(words)
        wrapper.__doc__ = "\n\n".join(filter(None, [words[:end].rstrip(), route.caveat, words[end:]]))
    return Bare(call, is_async, returns=hints.get("return", Any)), wrapper


def _as(hint: Any, value: Any) -> Any:
    try:
        return TypeAdapter(hint).validate_python(value)
    except PydanticUserError:  # a type that pydantic does not know
        return value

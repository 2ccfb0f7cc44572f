"""Guards around Python tools. There is a module for each sort of tool, imported when one is met."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from typing import Any, TypeVar

from skeptic.core.errors import InputError
from skeptic.guards.file import Source
from skeptic.guards.for_tools.calls import Toolbox
from skeptic.guards.messages import named
from skeptic.guards.python_tools import SORTS, sort_of
from skeptic.guards.runtime import Guards

T = TypeVar("T")


def guard_tools(
    tools: Iterable[T], guards: Source, *, without: Iterable[str] = (), merge: bool = False, max_pages: int = 100
) -> list[T]:
    """The same sorts of tool in the same order, guarded and with corrected descriptions. The originals are unchanged.

    Give all of the tools at once: a guard on one may read through another.
    """
    if isinstance(tools, str | dict) or not isinstance(tools, Iterable):
        raise InputError(f"guard_tools takes a list of tools, and was given a {type(tools).__name__}.")
    runtime = Guards(guards, without=without, merge=merge, max_pages=max_pages)
    box, given = Toolbox(runtime), list(tools)
    routes = {key: route for key, route in runtime.file.routes.items() if route.method == "TOOL"}
    if runtime.file.routes and not routes:
        raise InputError("These guards are for an HTTP API. Use GuardedTransport, or test the tools with `--tools`.")
    guarded: list[T] = []
    for tool in given:
        if isinstance(tool, str):
            raise InputError(f"guard_tools takes the tools themselves, and was given the text {named(tool)}.")
        # What is of no known sort, such as a tool that the model's provider runs, was never tested.
        sort = sort_of(tool)
        name = _name(tool) if sort == "function" else getattr(tool, "name", "")
        if name in routes and sort is None:
            raise InputError(f"{named(name)} is a {type(tool).__name__}, which cannot be guarded. Give {SORTS}.")
        if name in box.bare:
            raise InputError(f"Two tools are named {named(name)}, and guards go by name. Rename one.")
        if name in routes:
            box.bare[name], wrapped = import_module(f"{__name__}.for_{sort}").guard(tool, routes[name], box)
        guarded.append(wrapped if name in routes and (runtime.covers(name) or routes[name].caveat) else tool)
    if given and routes and not box.bare:
        raise InputError(
            f"These guards are for other tools, such as {named(min(routes))}. Give the guards.json of a run on these."
        )
    return guarded


def _name(function: Any) -> str:
    return str(getattr(function, "__name__", None) or function.func.__name__)  # a partial has none of its own

"""From `module:NAME`, or from the tools themselves, to their records and a list of tools as MCP has it."""

from __future__ import annotations

import difflib
import importlib
import os
import sys
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from skeptic.contract.load.tools import PYTHON
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.guards.python_tools import SORTS, PythonTool, python_tool, sort_of

Given = str | Sequence[object]


@dataclass(frozen=True)
class Loaded:
    name: str
    tools: dict[str, PythonTool]
    warnings: list[str]

    def document(self) -> dict[str, Json]:
        entries = [
            {"name": each.name, "description": each.description, "inputSchema": each.input_schema}
            | ({"outputSchema": each.output_schema} if each.output_schema else {})
            | ({"annotations": each.hints} if each.hints else {})
            for each in self.tools.values()
        ]
        return {"serverInfo": {"name": self.name}, PYTHON: True, "tools": entries}


def load(given: Given) -> Loaded:
    if isinstance(given, str):
        module, name = _parts(given)
        label, found = f"{module}:{name}", _imported(module, name)
    else:
        label, found = "tools", given
    found = [found] if sort_of(found) else list(found.values()) if isinstance(found, Mapping) else found
    if not isinstance(found, list | tuple):
        raise InputError(f"{label} is of type {type(found).__name__}. Give a list, each item of which is {SORTS}.")
    tools: dict[str, PythonTool] = {}
    for place, each in enumerate(found):
        try:
            tool = python_tool(each)
        except InputError as error:
            raise InputError(f"{label}[{place}]: {error}") from None
        if tool.name in tools:
            raise InputError(f"{label} has two tools named {tool.name}. Rename or drop one.")
        tools[tool.name] = tool
    gated = [name for name, each in tools.items() if each.is_gated]
    if len(gated) == len(tools):
        what = "has only tools that need approval, which are never called" if gated else "is empty"
        raise InputError(f"{label} {what}. Give the tools to test.")
    return Loaded(
        f"Python tools {label}" if isinstance(given, str) else "Python tools",
        {name: each for name, each in tools.items() if not each.is_gated},
        [f"{name} is left out, since it needs approval, has an input guardrail or is disabled." for name in gated],
    )


def _parts(reference: str) -> tuple[str, str]:
    """The module may be spelt as its file."""
    module, _, name = reference.strip().rpartition(":")
    module = module.removeprefix("./").removesuffix(".py").replace("/", ".")
    if not all(part.isidentifier() for part in (*module.split("."), *name.split("."))):
        raise InputError(
            f"{reference!r} does not name tools. Give MODULE:NAME, such as shelf:TOOLS for the list TOOLS in shelf.py "
            "of the working directory."
        )
    return module, name


def _imported(module: str, name: str) -> object:
    here = os.getcwd()
    if here not in sys.path:
        sys.path.insert(0, here)
    importlib.invalidate_caches()
    try:
        found: object = importlib.import_module(module)
    except BaseException as error:
        raise InputError(_why_not(module, error)) from None
    origin, own = getattr(found, "__file__", None), os.path.join(here, *module.split(".")) + ".py"
    if os.path.isfile(own) and not (origin and os.path.samefile(origin, own)):
        raise InputError(f"{module} is also the name of another module, which Python finds first. Rename your file.")
    for part in name.split("."):
        if not hasattr(found, part):
            near = [each for each in dir(found) if difflib.get_close_matches(part.lower(), [each.lower()], cutoff=0.7)]
            fix = f"Did you mean {near[0]}?" if near else f"Put the tools in a list there: {part} = [get_book, ...]."
            raise InputError(f"{module} has no {name}. {fix}")
        found = getattr(found, part)
    return found


def _why_not(module: str, error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError):
        if f"{module}.".startswith(f"{error.name}."):
            return f"There is no module {module} in {os.getcwd()}, nor is one installed. Run Skeptic where its file is."
        return f"{module} imports {error.name}, which is not installed. Install Skeptic in your tools' environment."
    own = [each for each in traceback.extract_tb(error.__traceback__) if each.name == "<module>"]
    where = f" at line {own[0].lineno} of {os.path.basename(own[0].filename)}" if own else ""
    return (
        f"Importing {module} raised {type(error).__name__}{where}: {str(error).rstrip('.')}. "
        f'Mend that, so that `python -c "import {module}"` works.'
    )

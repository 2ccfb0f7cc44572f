"""One call of a Python tool, as a status and a body."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import sys
from collections.abc import AsyncIterator, Iterator

from skeptic.contract.load.parsing import check_size
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.guards.python_tools import PythonTool, as_json
from skeptic.guards.tool_text import of_exception, of_none
from skeptic.targets.functions.worker import Worker
from skeptic.targets.mcp import results as mcp_results

_MOST_YIELDED = 100_000


class Unusable(Exception):
    pass


def outcome(tool: PythonTool, arguments: dict[str, Json], worker: Worker, *, verbatim: bool) -> tuple[int, Json]:
    try:
        with _untraced():
            result = tool.start(arguments, None)
            result = worker.wait_for(result) if inspect.isawaitable(result) else result
            if isinstance(result, Iterator):
                result = _within_bounds(list(itertools.islice(result, _MOST_YIELDED + 1)))
            elif isinstance(result, AsyncIterator):
                result = _within_bounds(worker.wait_for(_gathered(result)))
    except Unusable:
        raise
    except BaseException as error:  # also sys.exit()
        return of_exception(error)
    if result is None:
        return of_none(tool.name)
    try:
        body = as_json(result)
        check_size(body, "The result")
    except (ValueError, RecursionError, InputError) as error:
        raise Unusable(f"its result cannot be written as JSON ({type(error).__name__})") from None
    if isinstance(body, str) and not verbatim:
        return mcp_results.of_result({"content": [{"type": "text", "text": body}]})
    return 200, body


async def _gathered(items: AsyncIterator[object]) -> list[object]:
    gathered = []
    async for each in items:
        gathered.append(each)
        if len(gathered) > _MOST_YIELDED:
            break
    return gathered


def _within_bounds(items: list[object]) -> list[object]:
    if len(items) > _MOST_YIELDED:
        raise Unusable(f"it yields more than {_MOST_YIELDED:,} items")
    return items


@contextlib.contextmanager
def _untraced() -> Iterator[None]:
    """Whatever the environment asks for, and also within a plain function that uses a framework."""
    with contextlib.ExitStack() as stack:
        if "langchain_core" in sys.modules:
            from langsmith import tracing_context

            stack.enter_context(tracing_context(enabled=False))
        if "agents" in sys.modules:
            from agents import trace

            stack.enter_context(trace("skeptic", disabled=True))
        yield

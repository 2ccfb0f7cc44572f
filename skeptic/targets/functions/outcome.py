"""One call of a Python tool, as a status and a body."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import re
import sys
from collections.abc import AsyncIterator, Iterator

from skeptic.contract.load.parsing import check_size
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import InputError
from skeptic.guards.python_tools import PythonTool, as_json
from skeptic.targets.functions.worker import Worker
from skeptic.targets.mcp import results as mcp_results

_MOST_YIELDED = 100_000
_LONGEST_ERROR = 10_000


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
        return _refusal(error)
    if result is None:
        # It is how Python says that a lookup found nothing.
        return (404, "None") if tool.name.lower().startswith("get_") else (200, ABSENT)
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


def _refusal(error: BaseException) -> tuple[int, Json]:
    """The class says as much as the message: NotFoundError, NotImplementedError."""
    name, said = type(error).__name__, str(error)[:_LONGEST_ERROR]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    status, _ = mcp_results.of_result({"isError": True, "content": [{"type": "text", "text": f"{words}: {said}"}]})
    if isinstance(error, TimeoutError | ConnectionError) or name.endswith(
        ("Timeout", "ConnectError", "ConnectionError")
    ):
        status = 502  # what it calls is away, and a write may have gone through
    return status, f"{name}: {said}".removesuffix(": ")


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

"""The thread on which the user's code runs: apart from our loop, silent, and given up if it hangs.

There is one for the process, since what a module opens, such as a SQLite connection or an async client, often serves
only the thread or the loop that opened it.
"""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import queue
import sys
import threading
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TextIO, TypeVar

T = TypeVar("T")

_GRACE = 1.0  # for a coroutine to give way once it is cancelled
_in_tool = contextvars.ContextVar("in_tool", default=False)


class _Hushed:
    """A stream that drops what a tool writes, which may hold credentials, and passes on the rest."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        return len(text) if _in_tool.get() else self.stream.write(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def _hush() -> None:
    """It stays on, since a tool that was given up may print at any time."""
    for name in ("stdout", "stderr"):
        if not isinstance(stream := getattr(sys, name), _Hushed | None):
            setattr(sys, name, _Hushed(stream))


def _fulfil(future: Future[T], work: Callable[[], T]) -> None:
    _in_tool.set(True)
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)


class _Daemons(ThreadPoolExecutor):
    """The frameworks run a sync tool in the loop's executor, and Python waits at exit for the usual one's threads."""

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        threading.Thread(target=_fulfil, args=(future, lambda: fn(*args, **kwargs)), daemon=True).start()
        return future


class Worker:
    def __init__(self) -> None:
        self.jobs: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = queue.SimpleQueue()
        self._awaited: asyncio.Future[Any] | None = None
        threading.Thread(target=self._serve, name="skeptic-tools", daemon=True).start()

    def _serve(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(_Daemons())
        asyncio.set_event_loop(self._loop)
        while True:
            _fulfil(*self.jobs.get())

    def wait_for(self, awaitable: Awaitable[T]) -> T:
        """The loop runs only here, so a sync tool may start one of its own."""
        self._awaited = asyncio.ensure_future(awaitable, loop=self._loop)
        result: T = self._loop.run_until_complete(self._awaited)
        return result

    def cancel(self) -> None:
        if self._awaited:
            self._loop.call_soon_threadsafe(self._awaited.cancel)


_idle: list[Worker] = []


async def apart(work: Callable[[Worker], T], deadline: float) -> T:
    """Raises TimeoutError when the deadline passes."""
    _hush()
    worker = _idle.pop() if _idle else Worker()
    future: Future[T] = Future()
    ended = asyncio.Event()
    loop = asyncio.get_running_loop()

    def end(_: object) -> None:
        with contextlib.suppress(RuntimeError):  # the run is long over
            loop.call_soon_threadsafe(ended.set)

    future.add_done_callback(end)
    worker.jobs.put((future, lambda: work(worker)))
    try:
        await asyncio.wait_for(ended.wait(), deadline)
    except TimeoutError:
        worker.cancel()
        raise
    finally:
        # Also after Ctrl-C, so that the clean-up finds the call finished and has the same thread.
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_GRACE):
                await ended.wait()
        if future.done():
            _idle.append(worker)
    return future.result()

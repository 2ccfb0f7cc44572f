"""Drives the guards around one call of a Python tool, whatever its sort."""

from __future__ import annotations

import asyncio
import contextvars
import inspect
import time
import uuid
from collections.abc import Callable, Coroutine, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from skeptic.core.dotted import ABSENT, Json
from skeptic.guards.call import log
from skeptic.guards.for_tools.results import Raised, is_same, like, reply_of, shown
from skeptic.guards.memory import Shelf
from skeptic.guards.messages import GuardError, GuardRefused, Reply, Request, named
from skeptic.guards.runtime import Guards, drive, drive_async

Arguments = dict[str, Json]
Context = dict[str, Any]  # what a framework hands to a tool, and the model does not


@dataclass(frozen=True)
class Bare:
    """A tool without its guards, as another tool's guard may call it."""

    call: Callable[[Arguments, Context], Any]
    is_async: bool
    is_gated: bool = False  # the framework decides whether it may run, so a guard never calls it unasked
    returns: Any = Any


@dataclass(frozen=True)
class Asked:
    """One call, as its caller made it."""

    name: str
    arguments: Arguments
    as_made: Callable[[], Any]
    changed: Callable[[Arguments], Any]
    context: Context = field(default_factory=dict)
    caller: Sequence[object] = ()  # the objects that say on whose behalf it is


@dataclass(frozen=True)
class Answer:
    result: Any
    warnings: str = ""


class ConnectError(Exception):
    """The call never left. Guards know such a failure by this name, which httpx also uses."""


class Toolbox:
    def __init__(self, guards: Guards) -> None:
        self.guards = guards
        self.bare: dict[str, Bare] = {}
        self._callers = Shelf(1_000, 3_600)

    def call(self, asked: Asked) -> Answer:
        heard: list[tuple[str, Reply]] = []

        def send(request: Request) -> Reply:
            run = self._runner(asked, request)
            try:
                result = run()
                reply = reply_of(request.operation, _wait_for(result) if inspect.iscoroutine(result) else result)
            except Exception as error:
                reply = reply_of(request.operation, Raised(error))
            heard.append((request.operation, reply))
            return reply

        with _unquoted(heard):
            return self._answer(asked, drive(self.guards.apply(self._request(asked)), send, time.sleep), heard)

    async def call_async(self, asked: Asked) -> Answer:
        heard: list[tuple[str, Reply]] = []

        async def send(request: Request) -> Reply:
            run = self._runner(asked, request)
            is_async = request.operation == asked.name or self.bare[request.operation].is_async
            try:
                result = run() if is_async else await asyncio.to_thread(run)
                reply = reply_of(request.operation, await result if inspect.isawaitable(result) else result)
            except Exception as error:
                reply = reply_of(request.operation, Raised(error))
            heard.append((request.operation, reply))
            return reply

        flow = self.guards.apply(self._request(asked))
        with _unquoted(heard):
            return self._answer(asked, await drive_async(flow, send, asyncio.sleep), heard)

    def _request(self, asked: Asked) -> Request:
        key = tuple(each if isinstance(each, str | int | None) else (id(each),) for each in asked.caller)
        with self.guards.memory.lock:
            # The objects are kept with their token, so that no other can come by one of their ids.
            token, _ = self._callers.get(key) or (uuid.uuid4().hex, None)
            self._callers.put(key, (token, asked.caller))
        return Request(asked.name, headers={"caller": token}, body=asked.arguments)

    def _runner(self, asked: Asked, request: Request) -> Callable[[], Any]:
        arguments = request.body if isinstance(request.body, dict) else {}
        if request.operation == asked.name:
            return asked.as_made if is_same(arguments, asked.arguments) else partial(asked.changed, arguments)
        other = self.bare.get(request.operation)
        if other is None or other.is_gated:
            why = "which guard_tools was not given" if other is None else "which only its framework may start"
            log.warning("A guard on %r would read through %r, %s.", asked.name, request.operation, why)
            raise ConnectError(request.operation)
        return partial(other.call, arguments, asked.context)

    def _answer(self, asked: Asked, reply: Reply, heard: list[tuple[str, Reply]]) -> Answer:
        own = [each for name, each in heard if name == asked.name and each.success == reply.success]
        same = [each for each in own if each.body is reply.body] or [e for e in own if is_same(e.body, reply.body)]
        warnings = "\n".join(f"Skeptic guard {each}" for each in reply.actions if each.level == "warning")
        if same and not isinstance(same[0].source, Raised):
            return Answer(same[0].source, warnings)
        if reply.success:
            # A create that failed after saving has no result of its own, so takes the form of the row's read.
            alike = own or [each for _, each in reversed(heard) if each.success]
            sample = alike[0].source if alike else ABSENT
            return Answer(like(reply.body, sample, self.bare[asked.name].returns), warnings)
        if same:
            if warnings:
                same[0].source.error.add_note(warnings)
            raise same[0].source.error
        said = "\n".join(f"Skeptic guard {each}" for each in reply.actions)
        guard = reply.actions[-1].guard if reply.actions else ""
        raise GuardRefused(f"{named(asked.name)} failed with status {reply.status}. {said}".strip(), guard, reply.body)


@contextmanager
def _unquoted(heard: list[tuple[str, Reply]]) -> Iterator[None]:
    """An exception's text may hold a credential, and was not written for a model. It becomes the refusal's cause."""
    try:
        yield
    except GuardError as error:
        for _, reply in heard:
            if isinstance(reply.source, Raised) and reply.body is error.body:
                error.body, error.__cause__ = None, reply.source.error
        raise


def told(error: GuardError) -> str:
    """A refusal in words for a model."""
    return str(error) if error.body is None else f"{error} The tool answered (quoted): {shown(error.body)[:400]!r}"


def described(words: str | None, caveat: str) -> str:
    return "\n\n".join(filter(None, [words, caveat]))


def _wait_for(coroutine: Coroutine[Any, Any, Any]) -> Any:
    """In a thread of its own, since this one may be running a loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(contextvars.copy_context().run, asyncio.run, coroutine).result()

"""An ASGI application in place of a socket. It is treated as a server would treat it."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any
from urllib.parse import unquote

import httpx

from skeptic.core.errors import TargetError
from skeptic.targets.http.connections import Connections

App = Callable[[Any, Any, Any], Awaitable[None]]
Message = dict[str, Any]

_VERSION = {"version": "3.0", "spec_version": "2.3"}
_LIFESPAN_SECONDS = 60.0
_GRACE_SECONDS = 5.0  # for background work, when the run is over


class AppConnections(Connections):
    """Each call is a task that outlives its answer, so background work lags as it does behind a server.

    httpx's own ASGI transport waits for that work, holds an endless body in memory, and runs no lifespan.
    """

    def __init__(self, app: App) -> None:
        super().__init__(httpx.URL("http://localhost"))
        self._app = app
        self._state: Message = {}
        self._calls: set[asyncio.Task[None]] = set()
        self._lifespan: _Conversation | None = None

    async def start(self) -> None:
        lifespan = _Conversation(self._app, {"type": "lifespan", "asgi": _VERSION, "state": self._state})
        lifespan.say({"type": "lifespan.startup"})
        try:
            answer = await asyncio.wait_for(lifespan.hear(), _LIFESPAN_SECONDS)
        except TimeoutError:
            raise TargetError(f"The application's startup did not end within {_LIFESPAN_SECONDS:g} s.") from None
        if answer.get("type") == "lifespan.startup.complete":
            self._lifespan = lifespan
        elif answer.get("type") == "lifespan.startup.failed":
            why = str(answer.get("message") or "it gave no reason").strip().splitlines()[-1:]
            raise TargetError(f"The application's startup failed: {''.join(why)}") from lifespan.error
        # An application that answers neither has no lifespan, which ASGI allows.

    async def aclose(self) -> None:
        if self._calls:
            for task in (await asyncio.wait(self._calls, timeout=_GRACE_SECONDS))[1]:
                task.cancel()
        lifespan, self._lifespan = self._lifespan, None
        if lifespan:
            lifespan.say({"type": "lifespan.shutdown"})
            await asyncio.wait([lifespan.task], timeout=_LIFESPAN_SECONDS)

    def _transport(self) -> httpx.AsyncBaseTransport:
        return httpx.MockTransport(self._answer)

    async def _answer(self, request: httpx.Request) -> httpx.Response:
        call = _Conversation(self._app, _scope(request) | {"state": dict(self._state)})
        self._calls.add(call.task)
        call.task.add_done_callback(self._calls.discard)
        call.say({"type": "http.request", "body": request.content, "more_body": False})
        try:
            start = await call.hear()
            if start.get("type") == "http.response.start":
                body = _Body(call, is_wanted=request.method != "HEAD")
                return httpx.Response(start["status"], headers=list(start.get("headers", ())), stream=body)
        except BaseException:
            call.hang_up()
            raise
        call.hang_up()
        return httpx.Response(500, text="Internal Server Error")


class _Conversation:
    """One call of the application, with the messages each way."""

    def __init__(self, app: App, scope: Message) -> None:
        self.error: BaseException | None = None
        self._to_app: asyncio.Queue[Message] = asyncio.Queue()
        self._from_app: asyncio.Queue[Message] = asyncio.Queue()
        self._is_over = False
        self.task = asyncio.create_task(self._call(app, scope))

    def say(self, message: Message) -> None:
        self._to_app.put_nowait(message)

    async def hear(self) -> Message:
        """An empty message says that the application has returned or raised."""
        return await self._from_app.get()

    def hang_up(self) -> None:
        self._is_over = True
        self.say({"type": "http.disconnect"})

    async def _call(self, app: App, scope: Message) -> None:
        try:
            await app(scope, self._receive, self._send)
        except (Exception, SystemExit) as error:
            self.error = error
        finally:
            self._from_app.put_nowait({})

    async def _receive(self) -> Message:
        message = await self._to_app.get()
        if message["type"] == "http.disconnect":
            self.say(message)  # for whoever asks next
        return message

    async def _send(self, message: Message) -> None:
        if not self._is_over:
            self._from_app.put_nowait(message)
        await asyncio.sleep(0)  # or an endless body would never let its reader in


class _Body(httpx.AsyncByteStream):
    def __init__(self, call: _Conversation, *, is_wanted: bool) -> None:
        self._call, self._is_wanted = call, is_wanted

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while self._is_wanted:
            message = await self._call.hear()
            if not message:
                raise httpx.ReadError("the application stopped in the middle of its answer")
            yield message.get("body", b"")
            if not message.get("more_body"):
                return

    async def aclose(self) -> None:
        self._call.hang_up()


def _scope(request: httpx.Request) -> Message:
    url = request.url
    path = url.raw_path.partition(b"?")[0]
    return {
        "type": "http",
        "asgi": _VERSION,
        "http_version": "1.1",
        "method": request.method,
        "scheme": url.scheme,
        "path": unquote(path.decode()),
        "raw_path": path,
        "root_path": "",
        "query_string": url.query,
        "headers": [(name.lower(), value) for name, value in request.headers.raw],
        "client": ("127.0.0.1", 0),
        "server": (url.host, url.port or (443 if url.scheme == "https" else 80)),
    }

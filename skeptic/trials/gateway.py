"""The address that the agent calls in every arm: the guarded proxy, made afresh for each run, and watched."""

from __future__ import annotations

import asyncio
import socket
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace

import httpx
import uvicorn

from skeptic.contract.settings.file import Auth
from skeptic.guards.call import Call
from skeptic.guards.messages import Flow, GuardError, Reply, Request, Send
from skeptic.serve.offer import Offer
from skeptic.serve.proxy import Message, Proxy, Receive, Respond


@dataclass
class Traffic:
    """What one run sent, as seen from outside the agent."""

    calls: int = 0
    extra_calls: int = 0  # that guards added, less those that they held back
    operations: set[str] = field(default_factory=set)
    applied: set[str] = field(default_factory=set)  # the guards that repaired, warned or refused
    trouble: str = ""  # what went wrong with the latest call, if anything
    unreachable: bool = False

    def watch(self, call: Call, request: Request, send: Send) -> Flow:
        self.operations.add(request.operation)
        self.extra_calls -= 1
        try:
            return (yield from self._counted(send(request)))
        except GuardError as error:
            self.applied.add(error.guard)
            self.trouble = "a guard refused"
            raise
        except httpx.HTTPError as error:
            self.unreachable |= isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            raise
        except Exception:
            self.trouble = "a guard crashed"
            raise
        finally:
            self.applied.update(action.guard for action in call.actions)

    def _counted(self, flow: Flow) -> Flow:
        with closing(flow):
            try:
                step = next(flow)
                while True:
                    self.extra_calls += isinstance(step, Request)
                    try:
                        result = yield step
                    except Exception as error:
                        step = flow.throw(error)
                    else:
                        step = flow.send(result)
            except StopIteration as done:
                reply: Reply = done.value
                return reply


class Gateway:
    def __init__(self, offer: Offer, url: str, headers: Mapping[str, str], auth: Auth | None = None) -> None:
        self.offer = offer
        self._target = url, headers, auth
        self._current: tuple[Proxy, Traffic] | None = None
        self._under_way: set[asyncio.Task[None]] = set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        config = uvicorn.Config(
            self._answer, interface="asgi3", lifespan="off", ws="none", log_config=None, log_level="critical"
        )
        self._server = uvicorn.Server(config)
        self._loop = asyncio.new_event_loop()
        serving = self._server.serve([self._listener])
        self._thread = threading.Thread(target=self._loop.run_until_complete, args=(serving,), daemon=True)
        self._thread.start()

    @contextmanager
    def run(self, without: Sequence[str]) -> Iterator[Traffic]:
        """Guards remember rows and writes, so no two runs share them."""
        traffic = Traffic()
        proxy = Proxy(replace(self.offer, without=without, hook=traffic.watch), *self._target)
        self._current = proxy, traffic
        try:
            yield traffic
        finally:
            self._current = None
            asyncio.run_coroutine_threadsafe(self._end(proxy), self._loop).result()

    def close(self) -> None:
        self._server.should_exit = self._server.force_exit = True
        self._thread.join()
        self._loop.close()
        self._listener.close()

    async def _end(self, proxy: Proxy) -> None:
        # A call that outlived its agent must not write into the next run's world.
        for task in self._under_way:
            task.cancel()
        await asyncio.gather(*self._under_way, return_exceptions=True)
        await proxy.aclose()

    async def _answer(self, scope: Message, receive: Receive, respond: Respond) -> None:
        task = asyncio.current_task()
        if self._current is None or task is None:
            return
        proxy, traffic = self._current
        traffic.calls += 1
        traffic.trouble = unanswered = "a call got no answer"

        async def noting(message: Message) -> None:
            if "status" in message and traffic.trouble == unanswered:
                traffic.trouble = f"a call got status {message['status']}" if message["status"] >= 400 else ""
            await respond(message)

        self._under_way.add(task)
        try:
            await proxy(scope, receive, noting)  # if it raises, the server answers 500
        finally:
            self._under_way.discard(task)

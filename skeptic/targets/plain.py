"""An httpx transport for one plain HTTP connection on loopback.

A run against a local service is bound by the client's CPU, and most of that goes to the pool, locks and cancel scopes
of httpx's own transport. This one keeps its HTTP parser, h11, and leaves out the rest.
"""

from __future__ import annotations

import asyncio
import os
import socket
import time
from collections.abc import AsyncIterator
from contextlib import suppress

import h11
import httpx

_MAX_HEAD_BYTES = 100 * 1024


class PlainTransport(httpx.AsyncBaseTransport):
    """Serves one request at a time."""

    def __init__(self, keep_seconds: float) -> None:
        self._keep_seconds = keep_seconds
        self._socket: socket.socket | None = None
        self._parser = h11.Connection(h11.CLIENT)
        self._idle_since = 0.0

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        link = self._kept_socket() or await self._connect(request)
        try:
            head = h11.Request(method=request.method, target=request.url.raw_path, headers=request.headers.raw)
            data = self._parser.send(head)
            if request.content:
                data += self._parser.send(h11.Data(request.content))
            data += self._parser.send(h11.EndOfMessage())
        except h11.LocalProtocolError:
            raise httpx.LocalProtocolError("the request cannot be written in HTTP") from None
        with suppress(ConnectionError):  # a server may refuse a large body and hang up; its answer can still be read
            await asyncio.get_running_loop().sock_sendall(link, data)
        while not isinstance(event := await self._next_event(), h11.Response):
            if not isinstance(event, h11.InformationalResponse):
                raise httpx.RemoteProtocolError("the answer is not HTTP")
        return httpx.Response(event.status_code, headers=event.headers.raw_items(), stream=_Body(self._body()))

    async def aclose(self) -> None:
        self._close()

    async def _body(self) -> AsyncIterator[bytes]:
        while isinstance(event := await self._next_event(), h11.Data):
            yield event.data
        self._idle_since = time.monotonic()

    async def _next_event(self) -> object:
        assert self._socket is not None
        try:
            while (event := self._parser.next_event()) is h11.NEED_DATA:
                await asyncio.sleep(0)  # sock_recv never yields while data keeps coming, and the deadline must fire
                data = await asyncio.get_running_loop().sock_recv(self._socket, 65536)
                if not data and self._parser.their_state is h11.SEND_RESPONSE:
                    raise httpx.RemoteProtocolError("the server hung up without answering")
                self._parser.receive_data(data)
        except h11.RemoteProtocolError as error:
            raise httpx.RemoteProtocolError(str(error)[:200]) from None
        return event

    def _kept_socket(self) -> socket.socket | None:
        parser = self._parser
        finished = parser.our_state is h11.DONE and parser.their_state is h11.DONE and not parser.trailing_data[0]
        if self._socket is not None and finished and time.monotonic() - self._idle_since < self._keep_seconds:
            try:
                self._socket.recv(1)  # anything to read now means that the server has hung up
            except BlockingIOError:
                parser.start_next_cycle()
                return self._socket
            except OSError:
                pass
        self._close()
        return None

    async def _connect(self, request: httpx.Request) -> socket.socket:
        loop = asyncio.get_running_loop()
        self._parser = h11.Connection(h11.CLIENT, max_incomplete_event_size=_MAX_HEAD_BYTES)
        failure = OSError()
        # Only loopback comes here, so the look-up cannot block.
        for family, kind, protocol, _, address in socket.getaddrinfo(
            request.url.host, request.url.port or 80, type=socket.SOCK_STREAM
        ):
            try:
                self._socket = socket.socket(family, kind, protocol)
                self._socket.setblocking(False)
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                await loop.sock_connect(self._socket, address)
                return self._socket
            except OSError as error:
                self._close()
                failure = error
        raise httpx.ConnectError(os.strerror(failure.errno or 0).lower())

    def _close(self) -> None:
        if self._socket is not None:
            self._socket.close()
            self._socket = None


class _Body(httpx.AsyncByteStream):
    def __init__(self, chunks: AsyncIterator[bytes]) -> None:
        self._chunks = chunks

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._chunks

"""The transport for httpx and httpx2, which have the same shape and separate classes."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable
from typing import Any

from skeptic.guards import wire
from skeptic.guards.file import Source
from skeptic.guards.messages import Reply, Request
from skeptic.guards.runtime import Guards, drive, drive_async


class Transport:
    _library: Any

    def __init__(
        self,
        guards: Source | Guards,
        transport: Any = None,
        *,
        without: Iterable[str] = (),
        merge: bool = False,
        max_pages: int = 100,
        base_url: str | None = None,
    ) -> None:
        """
        guards: the path of a guards.json, or its content.
        transport: the transport that really sends; by default the library's own.
        without: ids of guards to switch off.
        merge: lets a guard add current values to an update that would reset them, even without If-Match.
        max_pages: how many pages a guard may fetch to correct one listing.
        base_url: guard only calls under this URL, in place of the one that was tested.
        """
        if not isinstance(guards, Guards):
            guards = Guards(guards, without=without, merge=merge, max_pages=max_pages)
        self._router = wire.Router(guards, base_url)
        self._sync = self._async = transport
        self._lock = threading.Lock()

    def _translator(self, request: Any, found: Any, content: bytes | None) -> wire.Translator:
        return wire.Translator(self._router, found, str(request.url), request.headers.items(), content)

    def _match(self, request: Any) -> Any:
        if not self._router.might_match(request.method, request.url.raw_path.partition(b"?")[0].decode("ascii")):
            return None
        return self._router.match(request.method, str(request.url))

    def _build(self, original: Any, outgoing: wire.Outgoing | None) -> Any:
        if outgoing is None:
            return original
        body = {"stream": original.stream} if outgoing.content is None else {"content": outgoing.content}
        return self._library.Request(
            outgoing.method, outgoing.url, headers=outgoing.headers, extensions=original.extensions, **body
        )

    def _received(self, response: Any, raw: bytes | None) -> Reply:
        """A response that was read is made anew, so that the client can still stream it and time it."""
        content = None
        if raw is not None:
            status, headers, make = response.status_code, response.headers, self._library.Response
            content = make(status, headers=headers, stream=self._library.ByteStream(raw)).read()
            response = make(
                status, headers=headers, stream=self._library.ByteStream(raw), extensions=response.extensions
            )
        return wire.incoming(response, response.status_code, response.headers.items(), content)

    def _final(self, reply: Reply) -> Any:
        response = wire.untouched(reply)
        if response is None:
            headers, content = wire.rebuilt(reply)
            lines = [(name, value) for name, value in headers.items() if name != "set-cookie"]
            if reply.source:  # cookies cannot share a line
                lines += [("set-cookie", each) for each in reply.source.response.headers.get_list("set-cookie")]
            response = self._library.Response(reply.status, headers=lines, stream=self._library.ByteStream(content))
        response.headers.update(wire.report(reply))
        return response

    def handle_request(self, request: Any) -> Any:
        if self._sync is None:
            with self._lock:
                self._sync = self._sync or self._library.HTTPTransport()
        found = self._match(request)
        if found is None:
            return self._sync.handle_request(request)
        translator = self._translator(request, found, request.read() if _readable(request) else None)
        streams: list[Any] = []

        def send(step: Request) -> Reply:
            response = self._sync.handle_request(self._build(request, translator.outgoing(step)))
            if not wire.worth_reading(response.status_code, response.headers):
                streams.append(response)
                return self._received(response, None)
            try:
                return self._received(response, b"".join(response.stream))
            finally:
                response.close()

        final = None
        try:
            final = self._final(drive(self._router.guards.apply(translator.request), send, time.sleep))
            return final
        finally:
            for response in streams:
                if response is not final:
                    response.close()

    async def handle_async_request(self, request: Any) -> Any:
        if self._async is None:
            self._async = self._library.AsyncHTTPTransport()
        found = self._match(request)
        if found is None:
            return await self._async.handle_async_request(request)
        import anyio

        translator = self._translator(request, found, await request.aread() if _readable(request) else None)
        streams: list[Any] = []

        async def send(step: Request) -> Reply:
            response = await self._async.handle_async_request(self._build(request, translator.outgoing(step)))
            if not wire.worth_reading(response.status_code, response.headers):
                streams.append(response)
                return self._received(response, None)
            try:
                return self._received(response, b"".join([chunk async for chunk in response.stream]))
            finally:
                await response.aclose()

        final = None
        try:
            final = self._final(await drive_async(self._router.guards.apply(translator.request), send, anyio.sleep))
            return final
        finally:
            for response in streams:
                if response is not final:
                    await response.aclose()

    def close(self) -> None:
        if self._sync is not None:
            self._sync.close()

    async def aclose(self) -> None:
        if self._async is not None:
            await self._async.aclose()


def _readable(request: Any) -> bool:
    """Uploads stay streams."""
    headers = request.headers
    return wire.is_json(headers) or (
        "content-type" not in headers and "transfer-encoding" not in headers and _small(headers)
    )


def _small(headers: Any) -> bool:
    return int(headers.get("content-length", 0)) <= 1_000_000

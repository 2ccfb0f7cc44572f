"""Writes the calls that reach the target to a HAR file, which is whole after each of them and holds no credential."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import time
from collections.abc import AsyncIterator, Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import cast
from urllib.parse import parse_qs, urlencode

import httpx

from skeptic import __version__
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.guards.wire import is_json
from skeptic.rig.traffic.scrubbing import Scrubber

log = logging.getLogger("skeptic.serve")

_LONGEST_BODY = 2**20
_END = b"\n]}}\n"
_SHOWN_HEADERS = ("accept", "content-type", "retry-after")  # any other might be a credential


class _Copied(httpx.AsyncByteStream):
    """Passes a body on as it comes, and keeps it if it is short."""

    def __init__(self, stream: object, closed: Callable[[], None] = lambda: None) -> None:
        self._stream, self._closed = cast(httpx.AsyncByteStream, stream), closed
        self.content = b""

    async def __aiter__(self) -> AsyncIterator[bytes]:
        kept = bytearray()
        async for chunk in self._stream:
            kept += chunk if len(kept) <= _LONGEST_BODY else b""
            yield chunk
        self.content = bytes(kept) if len(kept) <= _LONGEST_BODY else b""

    async def aclose(self) -> None:
        self._closed()
        await self._stream.aclose()


class Recorder(httpx.AsyncBaseTransport):
    def __init__(self, inner: httpx.AsyncBaseTransport, path: Path, secrets: Iterable[str]) -> None:
        """`secrets` may grow, as tokens are renewed."""
        self._inner, self._path, self._secrets = inner, path, secrets
        self._mask = Scrubber()
        creator = json.dumps({"name": "skeptic", "version": __version__})
        start = f'{{"log": {{"version": "1.2", "creator": {creator}, "entries": ['.encode()
        try:
            self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            os.write(self._file, start + _END)
        except OSError as error:
            raise InputError(f"Cannot record to {path}: {error.strerror}. Give --record a new file.") from None
        self._end, self._comma = len(start), b""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        began, sent = time.time(), _Copied(request.stream)
        response = await self._inner.handle_async_request(
            httpx.Request(request.method, request.url, headers=request.headers, stream=sent)
        )

        def closed() -> None:
            self._append(self._entry(request, sent.content, response, served.content, began))

        response.stream = served = _Copied(response.stream, closed)
        return response

    async def aclose(self) -> None:
        os.close(self._file)
        await self._inner.aclose()

    def _append(self, entry: Json) -> None:
        text = self._comma + b"\n" + json.dumps(entry).encode()
        try:
            is_whole = os.pwrite(self._file, text + _END, self._end) == len(text + _END)
        except OSError:
            is_whole = False
        if is_whole:
            self._end, self._comma = self._end + len(text), b","
            return
        log.warning("A call could not be recorded in %s. Is the disk full?", self._path)
        with contextlib.suppress(OSError):
            os.ftruncate(self._file, self._end + len(_END))
            os.pwrite(self._file, _END, self._end)

    def _entry(self, request: httpx.Request, sent: bytes, reply: httpx.Response, served: bytes, began: float) -> Json:
        pairs = request.url.params.multi_items()
        headers = [*request.headers.multi_items(), *reply.headers.multi_items()]
        asked, answered = _parsed(request.headers, sent), _parsed(reply.headers, served)
        mask = self._mask
        mask.learn(self._secrets, headers, pairs, [asked, answered])
        query = [(mask.text(name), mask.parameter(name, value)) for name, value in pairs]
        url = mask.text(str(request.url.copy_with(query=None))) + (f"?{urlencode(query)}" if query else "")
        took = round((time.time() - began) * 1000, 1)
        return {
            "startedDateTime": datetime.fromtimestamp(began, UTC).isoformat(timespec="milliseconds"),
            "time": took,
            "request": {
                "method": request.method,
                "url": url,
                "queryString": [{"name": name, "value": value} for name, value in query],
                **self._message(request.headers),
                **({"postData": self._body(request.headers, asked, None)} if sent else {}),
            },
            "response": {
                "status": reply.status_code,
                "statusText": httpx.codes.get_reason_phrase(reply.status_code),
                "redirectURL": "",
                **self._message(reply.headers),
                "content": {"size": len(served), **self._body(reply.headers, answered, request.url.path)},
            },
            "cache": {},
            "timings": {"send": 0, "wait": took, "receive": 0},
        }

    def _message(self, headers: httpx.Headers) -> dict[str, Json]:
        shown = [{"name": name, "value": self._mask.text(headers[name])} for name in _SHOWN_HEADERS if name in headers]
        return {"httpVersion": "HTTP/1.1", "headers": shown, "cookies": [], "headersSize": -1, "bodySize": -1}

    def _body(self, headers: httpx.Headers, body: Json, served_by: str | None) -> dict[str, Json]:
        text = ""
        with contextlib.suppress(RecursionError):
            if isinstance(body, dict | list):
                body = self._mask.body(body, served_by)
                text = json.dumps(body) if is_json(headers) else urlencode(body, doseq=True)
        return {"mimeType": self._mask.text(headers.get("content-type", "")), "text": text}


def _parsed(headers: httpx.Headers, content: bytes) -> Json:
    """Only JSON and forms are kept: in any other body, nothing says which part is a secret."""
    with contextlib.suppress(ValueError, RecursionError, httpx.DecodingError):
        if is_json(headers):
            return httpx.Response(200, headers=headers, content=content).json()
        if "x-www-form-urlencoded" in headers.get("content-type", ""):
            return parse_qs(content.decode(), strict_parsing=True)
    return None

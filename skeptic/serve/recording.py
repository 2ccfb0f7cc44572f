"""Writes the calls that reach the target to a HAR file, which is whole after each of them and holds no credential."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import tempfile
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
from skeptic.core.secrets import is_credential, is_secret_name
from skeptic.guards.wire import is_json
from skeptic.rig.traffic.guide import named_texts
from skeptic.targets.masking import Mask, looks_random

log = logging.getLogger("skeptic.serve")

_LONGEST_BODY = 2**20
_WATCHED = 200  # secrets of earlier calls. Some change with every call, and each makes masking slower.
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
        self._mask = _new_mask()
        self._met: dict[str, None] = {}  # secrets in the calls so far, oldest first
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
        met = [value for name, value in headers if is_credential(name, value)]
        met += [value for name, value in pairs if _is_secret(name, value)]
        met += [text for name, text in named_texts([asked, answered]) if _is_secret_field(name, text)]
        mask = self._watching(met)
        query = [(mask.text(name), mask.value(value, _is_secret(name, value))) for name, value in pairs]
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

    def _watching(self, secrets: list[str]) -> Mask:
        """A secret is masked under any name: a refusal, for one, may repeat a password."""
        if len(self._met) > 2 * _WATCHED:
            self._mask, self._met = _new_mask(), dict.fromkeys(list(self._met)[-_WATCHED:])
        self._met |= dict.fromkeys(secrets)
        self._mask.learn([*self._secrets, *self._met])
        return self._mask

    def _message(self, headers: httpx.Headers) -> dict[str, Json]:
        shown = [{"name": name, "value": self._mask.text(headers[name])} for name in _SHOWN_HEADERS if name in headers]
        return {"httpVersion": "HTTP/1.1", "headers": shown, "cookies": [], "headersSize": -1, "bodySize": -1}

    def _body(self, headers: httpx.Headers, body: Json, served_by: str | None) -> dict[str, Json]:
        text = ""
        with contextlib.suppress(RecursionError):
            if isinstance(body, dict | list):
                body = _without_secrets(self._mask.value(body, served_by=served_by))
                text = json.dumps(body) if is_json(headers) else urlencode(body, doseq=True)
        return {"mimeType": self._mask.text(headers.get("content-type", "")), "text": text}


def _new_mask() -> Mask:
    with tempfile.TemporaryDirectory() as scratch:  # its key is thrown away, so no guess can be tested against a hash
        return Mask(Path(scratch))


def _parsed(headers: httpx.Headers, content: bytes) -> Json:
    """Only JSON and forms are kept: in any other body, nothing says which part is a secret."""
    with contextlib.suppress(ValueError, RecursionError, httpx.DecodingError):
        if is_json(headers):
            return httpx.Response(200, headers=headers, content=content).json()
        if "x-www-form-urlencoded" in headers.get("content-type", ""):
            return parse_qs(content.decode(), strict_parsing=True)
    return None


def _is_secret(name: str, value: str) -> bool:
    is_grant = name in ("code", "sig", "sid") and looks_random(value)
    return is_grant or is_secret_name(name) or is_credential(name, value)


def _is_secret_field(name: str, text: str) -> bool:
    """Rows have many a `sort_key` and `session_type`, so in a body such a name needs a value to match."""
    if is_secret_name(name):
        return not (text.isdecimal() and name.lower().endswith("tokens"))
    return text.startswith("eyJ") or (looks_random(text) and is_credential(name, ""))


def _without_secrets(value: Json) -> Json:
    """A mask hides texts, but a secret may also be a number or an object."""
    if isinstance(value, dict):
        kept = {
            name: item for name, item in value.items() if isinstance(item, str | bool | None) or _is_plain(name, item)
        }
        return {name: _without_secrets(item) for name, item in kept.items()}
    return [_without_secrets(each) for each in value] if isinstance(value, list) else value


def _is_plain(name: str, item: Json) -> bool:
    is_count = isinstance(item, int) and name.lower().endswith("tokens")
    return is_count or not is_secret_name(name)

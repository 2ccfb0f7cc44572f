"""Bounded HTTP round trips over kept connections, with no cookies and no redirects."""

from __future__ import annotations

import urllib.request
import zlib
from dataclasses import dataclass, field

import httpx

from skeptic.contract.load.network import is_loopback, tls
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import InputError
from skeptic.guards import digits
from skeptic.targets.target import CANNOT_CONNECT, UNUSABLE

__all__ = ["MAX_BYTES", "Connections", "Reply", "Trouble", "is_loopback", "tls"]

MAX_BYTES = 8 * 1024 * 1024
MAX_DEPTH = 100
MAX_CONTAINERS = 500_000  # parsed, each takes some twenty times the bytes that it can be written in

_CONNECT_SECONDS = 10.0
# Shorter than the idle time of common servers (from 2 s), so that a call seldom meets a closing connection.
_KEEP_SECONDS = 1.5
_LIMITS = httpx.Limits(max_connections=1, keepalive_expiry=_KEEP_SECONDS)
_WARY_CALLS = 200


class Trouble(Exception):
    """No usable answer came. The message becomes Exchange.error."""


@dataclass
class Reply:
    """Filled in as the answer arrives, so that a failure halfway keeps the status."""

    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    body: Json = ABSENT


class Connections:
    """To one origin. Each call in flight has its own transport, because a shared pool rescans itself for each call."""

    def __init__(self, origin: httpx.URL) -> None:
        self._secure = origin.scheme == "https"
        self._proxy = _proxy_for(origin)
        self._idle: list[httpx.AsyncBaseTransport] = []
        self._wary = 0  # calls left that get a new connection, after a kept one failed

    async def fetch(self, request: httpx.Request, reply: Reply) -> None:
        reply.status, reply.headers, reply.body = None, {}, ABSENT
        request.extensions["timeout"] = {"connect": _CONNECT_SECONDS}
        self._wary = max(0, self._wary - 1)
        kept = bool(self._idle) and not self._wary
        transport = self._idle.pop() if kept else self._transport()
        reusable = False
        try:
            response = await transport.handle_async_request(request)
            try:
                reply.status, reply.headers = response.status_code, dict(response.headers.items())
                content = await _read(response)
            finally:
                await response.aclose()
            # After a crash, many servers hang up without saying so.
            reusable = response.status_code < 500 and not self._wary
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise Trouble(f"{CANNOT_CONNECT}: {str(error) or 'timed out'}") from None
        except (httpx.HTTPError, OSError) as error:
            if kept:
                self._wary = _WARY_CALLS
            raise Trouble(f"connection lost: {str(error) or type(error).__name__}") from None
        finally:
            if reusable:
                self._idle.append(transport)
            else:
                await transport.aclose()
        reply.body = _parse(content, response)

    async def aclose(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    def _transport(self) -> httpx.AsyncBaseTransport:
        try:
            return httpx.AsyncHTTPTransport(verify=tls(self._secure), limits=_LIMITS, proxy=self._proxy)
        except (ImportError, OSError, ValueError, httpx.InvalidURL):
            raise InputError(
                "The proxy or certificates named in the environment cannot be used. "
                "Check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and SSL_CERT_FILE."
            ) from None


def _proxy_for(origin: httpx.URL) -> str | None:
    if is_loopback(str(origin)) or urllib.request.proxy_bypass(origin.netloc.decode()):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(origin.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


async def _read(response: httpx.Response) -> bytes:
    assert isinstance(response.stream, httpx.AsyncByteStream)
    content = bytearray()
    async for chunk in response.stream:
        content += chunk
        _check_size(content)
    encoding = response.headers.get("content-encoding", "").strip().lower()
    if not content or not any(name in encoding for name in ("gzip", "deflate", "br", "zstd")):
        return bytes(content)
    for window in (zlib.MAX_WBITS | 32, -zlib.MAX_WBITS):  # gzip or zlib, then bare deflate
        inflater = zlib.decompressobj(window)
        try:
            inflated = inflater.decompress(content, MAX_BYTES + 1)
        except zlib.error:
            continue
        _check_size(inflated)
        if inflater.eof and "," not in encoding:
            return inflated
    raise Trouble(f"{UNUSABLE}: the body cannot be decoded as {encoding[:40]}")


def _check_size(content: bytes | bytearray) -> None:
    if len(content) > MAX_BYTES:
        raise Trouble(f"{UNUSABLE}: the body is larger than {MAX_BYTES >> 20} MB")


def _parse(content: bytes, response: httpx.Response) -> Json:
    if not content:
        return ABSENT
    containers = content.count(b"[") + content.count(b"{")
    if containers > MAX_CONTAINERS:
        raise Trouble(f"{UNUSABLE}: the body has more than {MAX_CONTAINERS:,} lists and objects")
    too_deep = f"{UNUSABLE}: the body is nested more than {MAX_DEPTH} levels deep"
    try:
        value = digits.loads(content)
    except RecursionError:
        raise Trouble(too_deep) from None
    except ValueError:
        try:
            return content.decode(response.charset_encoding or "utf-8", "replace")
        except (LookupError, ValueError):
            return content.decode("utf-8", "replace")
    if containers > MAX_DEPTH and _too_deep(value):
        raise Trouble(too_deep)
    return value


def _too_deep(value: Json) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        members = (parent.values() if type(parent) is dict else parent for parent in level)
        level = [item for items in members for item in items if type(item) in (dict, list)]
        if not level:
            return False
    return True

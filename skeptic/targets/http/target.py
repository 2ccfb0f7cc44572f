"""An HTTP API as a target. It calls the given origin and no other."""

from __future__ import annotations

import asyncio
import re
import shlex
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import unquote

import httpx

from skeptic import __version__
from skeptic.contract.effects import effect
from skeptic.contract.operations import Contract, Operation
from skeptic.core.errors import InputError
from skeptic.ledger.exchange import Call, Exchange
from skeptic.targets.http import wire
from skeptic.targets.http.auth import Credentials, parse_headers
from skeptic.targets.http.connections import Connections, Reply, Trouble, is_loopback
from skeptic.targets.masking import MASKED
from skeptic.targets.target import OFF_ORIGIN, OFF_PATH, TIMED_OUT, UNUSABLE

if TYPE_CHECKING:
    from skeptic.contract.settings.file import Auth

__all__ = ["HttpTarget", "curl", "is_loopback", "parse_base", "parse_headers"]

_DEFAULT_HEADERS = {"accept": "application/json, */*;q=0.8", "user-agent": f"skeptic/{__version__}"}
# With these a call could reach another site or operation than the one that the policy allowed.
_RESERVED = frozenset(
    {"host", "content-length", "transfer-encoding", "x-http-method", "x-http-method-override", "x-method-override"}
)
_MAX_REDIRECTS = 3
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS", "QUERY")


class HttpTarget:
    def __init__(
        self,
        contract: Contract,
        base_url: str,
        *,
        headers: Mapping[str, str],
        auth: Auth | None = None,
        deadline: float = 30.0,
        within: Connections | None = None,
    ) -> None:
        """`within` leads to an application in this process, which then gets every call to the origin."""
        base = parse_base(base_url)
        self._operations = contract.operations
        self._origin = (base.scheme, base.host, base.port)
        self._root = f"{base.scheme}://{base.netloc.decode()}"
        self._prefix = _path(base).rstrip("/")
        self._credentials = Credentials(base, headers, auth, within=within)
        self._fixed_query = [pair for pair in base.query.decode().split("&") if pair] + [
            f"{wire.escape(name)}={wire.escape(value)}" for name, value in self._credentials.query.items()
        ]
        self._deadline = deadline
        self._connections = within or Connections(base)
        self._refuses_any_token: set[str] = set()
        self.name = self._root + self._prefix
        self.local = bool(within) or is_loopback(self.name)
        self._headers = {**_DEFAULT_HEADERS, "accept-encoding": "identity" if self.local else "gzip"}

    def secrets(self) -> list[str]:
        return list(self._credentials.secrets)

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def send(self, call: Call) -> Exchange:
        """Raises ValueError, without calling, for a call that cannot be spelt safely."""
        operation = self._operations[call.operation]
        url, reply, error = call.link or "", Reply(), None
        started = time.time()
        try:
            request = self._request(operation, call)
            url = str(request.url)
            async with asyncio.timeout(self._deadline):
                if oauth := self._credentials.oauth:
                    request.headers["authorization"] = await oauth.header()
                started = time.time()
                await self._fetch(operation, request, reply)
                if oauth and reply.status == 401 and call.operation not in self._refuses_any_token:
                    # The token was withdrawn early. A refused call did nothing, so it is safe to repeat.
                    request.headers["authorization"] = await oauth.header(refused=request.headers["authorization"])
                    await self._fetch(operation, request, reply)
                    if reply.status == 401:
                        self._refuses_any_token.add(call.operation)
                elif reply.status != 401:
                    self._refuses_any_token.discard(call.operation)
        except Trouble as trouble:
            error = str(trouble)
        except TimeoutError:
            late = f"{TIMED_OUT}: nothing came" if reply.status is None else f"{UNUSABLE}: the body did not end"
            error = f"{late} within {self._deadline:g} s"
        return Exchange(
            0, call, operation.method, url, started, time.time(), reply.status, reply.headers, reply.body, error
        )

    async def _fetch(self, operation: Operation, request: httpx.Request, reply: Reply) -> None:
        await self._connections.fetch(request, reply)
        first, asked = replace(reply), request.url
        for _ in range(_MAX_REDIRECTS):
            if (onward := self._redirected(operation, request, reply)) is None:
                break
            request = onward
            await self._connections.fetch(request, reply)
        # A web page at another address is a login or error page, and its 200 says nothing of the call.
        if not _same_path(asked, request.url) and "html" in reply.headers.get("content-type", "").lower():
            reply.status, reply.headers, reply.body = first.status, first.headers, first.body

    def _redirected(self, operation: Operation, request: httpx.Request, reply: Reply) -> httpx.Request | None:
        """The request that a redirect asks for, or None when the redirect itself is the answer."""
        if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
            return None
        try:
            url = httpx.URL(self._with_fixed_query(self._resolve(str(request.url), reply.headers["location"])))
        except Trouble:
            return None
        method = "GET" if reply.status == 303 and request.method == "QUERY" else request.method
        same = _same_path(request.url, url) and method == request.method
        there = [each for each in self._described_at(method, url) if not same or _is_twin(each, operation)]
        if method not in _SAFE_METHODS:
            # After any other status the write may have happened. At any other address nobody has approved it.
            follow = reply.status in (307, 308) and same and url.query == request.url.query and not there
        elif same:
            follow = all(map(_reads, there))
        else:
            path = unquote(_path(url)).removeprefix(self._prefix)
            unknown = Operation(f"{method} {path}", method, path)
            follow = str(reply.status) not in operation.responses and all(map(_reads, there or [unknown]))
        if not follow:
            return None
        if method == request.method:
            return httpx.Request(method, url, headers=request.headers, content=request.content)
        headers = [(name, value) for name, value in request.headers.raw if not name.lower().startswith(b"content-")]
        return httpx.Request(method, url, headers=headers)

    def _described_at(self, method: str, url: httpx.URL) -> list[Operation]:
        alike = (each for each in self._operations.values() if each.method in (method, method.replace("HEAD", "GET")))
        return [each for each in alike if wire.fits(_path(url), self._prefix, each.path)]

    def _request(self, operation: Operation, call: Call) -> httpx.Request:
        headers = dict(self._headers)
        body = wire.encode_body(operation, call.body)
        if body:
            headers["content-type"] = body[0]
        headers |= self._credentials.headers
        for name, value in wire.header_fields(operation, call.headers).items():
            if not wire.HEADER_NAME.fullmatch(name) or wire.CONTROL.search(value) or name.lower() in _RESERVED:
                raise ValueError(f"The header {name!r} is reserved, or cannot be written in HTTP.")
            if name.lower() == "cookie" and "cookie" in headers:
                headers["cookie"] = _with_cookies(headers["cookie"], value)
            elif headers.get(name.lower()) not in self._credentials.secrets:
                headers[name.lower()] = value
        raw = [(name.encode(), value.strip().encode("utf-8", "replace")) for name, value in headers.items()]
        try:
            url = self._url(operation, call) if call.link is None else self._link(operation, call, call.link)
            return httpx.Request(operation.method, self._with_fixed_query(url), headers=raw, content=body and body[1])
        except httpx.InvalidURL as error:
            raise ValueError(f"A call to {operation.key} has no valid URL: {error}") from None

    def _url(self, operation: Operation, call: Call) -> str:
        url = self.name + wire.fill_path(operation.path, call.path, operation.parameters)
        return _extend(url, list(wire.query_pairs(operation, call.query)))

    def _link(self, operation: Operation, call: Call, link: str) -> str:
        try:
            here = self.name + wire.fill_path(operation.path, call.path, operation.parameters)
        except ValueError:
            here = None  # without the path's values, only a link that brings its own path can be followed
        candidates = [link] if here or re.match(r"/|\w+://", link) else []
        if link.startswith("/") and not link.startswith("//"):
            candidates.append(self._prefix + link)  # some services write links from their base, not from the root
        for candidate in candidates:
            url = self._resolve(here or self.name, candidate)
            if wire.fits(_path(httpx.URL(url)), self._prefix, operation.path):
                return url
        raise Trouble(OFF_PATH)

    def _resolve(self, here: str, link: str) -> str:
        try:
            url = httpx.URL(here).join(link)
            if (url.scheme, url.host, url.port) == self._origin:
                return self._root + url.raw_path.decode()
        except (httpx.InvalidURL, ValueError):
            pass
        raise Trouble(OFF_ORIGIN)

    def _with_fixed_query(self, url: str) -> str:
        if not self._fixed_query:
            return url
        present = {unquote(pair.partition("=")[0]) for pair in url.partition("?")[2].split("&")}
        return _extend(url, [pair for pair in self._fixed_query if unquote(pair.partition("=")[0]) not in present])


def curl(exchange: Exchange, operation: Operation, *, credentials: Sequence[str] = ("Authorization",)) -> str:
    """One shell line that repeats a recorded exchange. `credentials` names the headers that carried them."""
    method = {"GET": [], "HEAD": ["--head"]}.get(exchange.method, ["-X", exchange.method])
    headers = dict.fromkeys(credentials, "YOUR_CREDENTIALS")
    data: list[str] = []
    if body := wire.encode_body(operation, exchange.call.body):
        method = ["-X", exchange.method]
        headers["Content-Type"] = body[0]
        data = ["--data-raw", body[1].decode("utf-8", "replace")]
    words = ["curl", "-i", "--globoff", *method, "--url", exchange.url]
    for name, value in (headers | wire.header_fields(operation, exchange.call.headers)).items():
        words += ["-H", f"{name}: {value}"]
    return " ".join(_shell_word(MASKED.sub("YOUR_SECRET", word)) for word in words + data)


def _shell_word(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    # Line breaks and terminal escapes are spelt out, in the quoting of bash and zsh.
    raw = word.encode("utf-8", "replace")
    return "$'" + "".join(chr(b) if 32 <= b < 127 and b not in b"'\\!" else f"\\x{b:02x}" for b in raw) + "'"


def parse_base(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
        if url.scheme in ("http", "https") and re.fullmatch(r"[\w.:-]+", url.host) and (url.port or 0) < 65536:
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    # The text is not repeated, since it may hold a password.
    raise InputError("The base URL is not a valid http or https URL. Pass one such as --url http://localhost:8000.")


def _path(url: httpx.URL) -> str:
    return url.raw_path.partition(b"?")[0].decode()


def _same_path(one: httpx.URL, other: httpx.URL) -> bool:
    return _path(one).removesuffix("/") == _path(other).removesuffix("/")


def _is_twin(one: Operation, other: Operation) -> bool:
    """Whether the description tells them apart by a trailing slash alone."""
    return one.path != other.path and one.path.rstrip("/") == other.path.rstrip("/")


def _reads(operation: Operation) -> bool:
    return effect(operation).kind == "read"


def _with_cookies(given: str, more: str) -> str:
    """The user's own cookies win."""
    names = {pair.partition("=")[0].strip() for pair in given.split(";")}
    return "; ".join([given, *(pair for pair in more.split("; ") if pair.partition("=")[0] not in names)])


def _extend(url: str, pairs: list[str]) -> str:
    return f"{url}{'&' if '?' in url else '?'}{'&'.join(pairs)}" if pairs else url

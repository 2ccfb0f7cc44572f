"""Between HTTP and the guards' own terms, for any client library."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import InputError
from skeptic.guards.caller import FRAMING
from skeptic.guards.digits import dumps, loads
from skeptic.guards.file import Route, origin_of
from skeptic.guards.messages import HEADER, Reply, Request
from skeptic.guards.paging import parse_query, write_query
from skeptic.guards.runtime import Guards
from skeptic.guards.values import identical, text

log = logging.getLogger("skeptic.guards")

_HOLE = re.compile(r"\{([^}]*)\}")
_MOST_STRANGERS = 100


def is_json(headers: Mapping[str, str]) -> bool:
    media = headers.get("content-type", "").partition(";")[0].strip().lower()
    return media.endswith(("/json", "+json"))


def worth_reading(status: int, headers: Mapping[str, str]) -> bool:
    """Downloads and event streams stay streams, even on a guarded operation."""
    length = headers.get("content-length", "")
    return is_json(headers) or status == 204 or (length.isdigit() and int(length) <= 65_536)


def _parse(content: bytes | None) -> Json:
    try:
        return loads(content) if content else ABSENT
    except (ValueError, RecursionError):
        return ABSENT


class Router:
    """Finds the operation of a URL. Most calls match none, so that case is one regular expression."""

    def __init__(self, guards: Guards, base_url: str | None = None) -> None:
        if base_url is not None and not origin_of(base_url := str(base_url)):
            raise InputError(f"base_url must start with http:// or https:// and name a host, not {base_url!r}.")
        self.guards = guards
        self.base = (guards.file.base_path if base_url is None else urlsplit(base_url).path).rstrip("/")
        self._origin = origin_of(base_url) if base_url else guards.file.origin
        self._strangers: set[str] = set()
        self._routes: dict[str, list[tuple[re.Pattern[str], Route]]] = {}
        # A fixed segment wins over a parameter, from the left.
        for route in sorted(guards.file.routes.values(), key=lambda r: ["{" in part for part in r.path.split("/")]):
            pieces = _HOLE.split(self.base + route.path.rstrip("/"))
            pattern = "([^/]+)".join(re.escape(quote(unquote(p), safe="/:@!$&'()*+,;=")) for p in pieces[::2]) + "/?"
            self._routes.setdefault(route.method, []).append((re.compile(pattern), route))
        self._any = {
            method: re.compile("|".join(pattern.pattern for pattern, route in routes if guards.covers(route.key)))
            for method, routes in self._routes.items()
        }

    def might_match(self, method: str, path: str) -> bool:
        pattern = self._any.get(method)
        return pattern is not None and pattern.fullmatch(path) is not None

    def match(self, method: str, url: str) -> tuple[Route, dict[str, Json]] | None:
        """The guarded operation at a URL, with the values in its path."""
        found = self._at_path(method, url)
        if found is None or not self.guards.covers(found[0].key):
            return None
        if self._origin in ("", origin := origin_of(url)):
            return found
        if origin not in self._strangers and len(self._strangers) < _MOST_STRANGERS:
            self._strangers.add(origin)
            log.warning(
                "The guards are for %s, so calls to %s are not guarded. To guard them, give base_url.",
                self._origin,
                origin,
            )
        return None

    def find(self, method: str, url: str) -> tuple[Route, dict[str, Json]] | None:
        return self._at_path(method, url) if self._origin in ("", origin_of(url)) else None

    def _at_path(self, method: str, url: str) -> tuple[Route, dict[str, Json]] | None:
        path = urlsplit(url).path
        for pattern, route in self._routes.get(method, ()):
            if found := pattern.fullmatch(path):
                values = dict(zip(_HOLE.findall(route.path), map(unquote, found.groups()), strict=True))
                return route, values
        return None


@dataclass(frozen=True)
class Outgoing:
    method: str
    url: str
    headers: dict[str, str]
    content: bytes | None  # None keeps the caller's own body, byte for byte


@dataclass(frozen=True)
class Source:
    response: Any
    as_read: Reply


class Translator:
    """One caller's request, and the HTTP form of whatever the guards make of it."""

    def __init__(
        self,
        router: Router,
        found: tuple[Route, dict[str, Json]],
        url: str,
        headers: Iterable[tuple[str, str]],
        content: bytes | None,
        identity: str = "",
    ) -> None:
        """`content` is None when there is a body that was not read."""
        self._router, self._url = router, url
        self.route, path = found
        parts, body = urlsplit(url), _parse(content)
        self._root = f"{parts.scheme}://{parts.netloc}"
        lowered = {name.lower(): value for name, value in headers}
        opaque = body is ABSENT and content != b""
        self.request = Request(
            self.route.key, path, parse_query(parts.query), lowered, body, opaque, self._root + parts.path, identity
        )

    def outgoing(self, request: Request) -> Outgoing | None:
        """None when the caller's request can go just as it is."""
        original = self.request
        if request is original:
            return None
        route = self._router.guards.file.routes[request.operation]
        same_place = (request.operation, request.path) == (original.operation, original.path)
        filled = _HOLE.sub(lambda hole: _segment(request.path[hole[1]]), route.path)
        url = original.url if same_place else self._root + self._router.base + filled
        if same_place and request.query == original.query:
            url = self._url
        elif request.query:
            url += "?" + write_query(request.query)
        if request.operation == original.operation and identical(request.body, original.body):
            return Outgoing(route.method, url, request.headers, None)
        headers = {name: value for name, value in request.headers.items() if name not in FRAMING}
        if request.body is ABSENT:
            return Outgoing(route.method, url, headers, b"")
        headers.setdefault("content-type", "application/json")
        return Outgoing(route.method, url, headers, dumps(request.body).encode())


def _segment(value: Json) -> str:
    """An id from a reply is the server's text, and must not climb to another path."""
    segment = quote(text(value), safe="")
    return segment.replace(".", "%2E") if segment in (".", "..") else segment


def incoming(response: Any, status: int, headers: Iterable[tuple[str, str]], content: bytes | None) -> Reply:
    as_read = Reply(status, {name.lower(): value for name, value in headers}, _parse(content))
    return Reply(status, as_read.headers, as_read.body, source=Source(response, as_read))


def untouched(reply: Reply) -> Any:
    """The library's own response, if the guards changed nothing in it."""
    if reply.source is None:
        return None
    was = reply.source.as_read
    same = (reply.status, reply.headers) == (was.status, was.headers) and identical(reply.body, was.body)
    return reply.source.response if same else None


def rebuilt(reply: Reply) -> tuple[dict[str, str], bytes]:
    headers = {name: value for name, value in reply.headers.items() if name not in FRAMING}
    content = b"" if reply.body is ABSENT else dumps(reply.body).encode()
    if content and not is_json(headers):
        headers["content-type"] = "application/json"
    return {**headers, "content-length": str(len(content))}, content


def report(reply: Reply) -> dict[str, str]:
    """The header that tells the caller what was done."""
    said = " | ".join(map(str, reply.actions))
    return {HEADER: re.sub(r"[^ -~]", "?", said)[:4000].strip()} if said else {}

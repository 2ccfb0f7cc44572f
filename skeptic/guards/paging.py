"""Moving through a listing in any paging style, and making a reply say where it leads."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, urlencode, urlsplit

from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.listing import Listing, read_place
from skeptic.guards.call import Call
from skeptic.guards.file import Route
from skeptic.guards.messages import Reply, Request, Send, Steps
from skeptic.guards.values import digest, text, whole

_LINK = re.compile(r"(https?://[^?]*|/[^?]*)?\?")
_PAGE_COUNT = re.compile(r"(x-)?(total[-_]?pages|last[-_]?page|page[-_]?count|num[-_]?pages|pages)", re.I)


def parse_query(query: str) -> dict[str, Json]:
    found: dict[str, list[str]] = {}
    for name, value in parse_qsl(query, keep_blank_values=True, errors="surrogateescape"):
        found.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in found.items()}


def write_query(query: dict[str, Json]) -> str:
    pairs = [(name, text(item)) for name, v in query.items() for item in (v if isinstance(v, list) else [v])]
    return urlencode(pairs, errors="surrogateescape")


def as_sent(query: dict[str, Json]) -> dict[str, Json]:
    """A query as the server reads it: all text."""
    texts = {name: [text(item) for item in (v if isinstance(v, list) else [v])] for name, v in query.items()}
    return {name: items[0] if len(items) == 1 else items for name, items in texts.items() if items}


def put_place(reply: Reply, place: str | None, value: Json) -> Reply:
    """A reply with the value at a place in its body or headers. None takes a header away."""
    if place is None:
        return reply
    if not place.startswith("header:"):
        return replace(reply, body=dotted.put(reply.body, place, value)) if isinstance(reply.body, dict) else reply
    name = place.removeprefix("header:")
    headers = {key: item for key, item in reply.headers.items() if key != name}
    return replace(reply, headers=headers if value is None else {**headers, name: text(value)})


class TooLong(Exception):
    """The end of the listing is out of reach: it has more pages than a guard may fetch, or they do not advance."""


@dataclass
class Walk:
    reply: Reply  # the first page, or the failure that ended the walk
    rows: list[Json] | None  # None after a failure
    pages: int = 1
    tail: Request | None = None  # of the last page but one that had rows


class Pager:
    def __init__(self, call: Call, route: Route, listing: Listing) -> None:
        self.call, self.route, self.listing = call, route, listing
        doubted = call.on("count_differs", "pagination_unstable", operation=route.key)
        self.trusts_counts = not doubted
        self.restores_filters = any(guard.detail.get("fault") == "loses_filter" for guard in doubted)
        documented = whole(route.defaults.get(listing.position or ""))
        self.first = next(n for n in (listing.first, documented, 1) if n is not None)

    @classmethod
    def of(cls, call: Call, operation: str | None = None) -> Pager | None:
        route = call.guards.file.routes.get(operation or call.route.key)
        return cls(call, route, route.listing) if route and route.listing else None

    def inputs(self, request: Request) -> dict[str, Json]:
        inputs = request.body if self.listing.inputs == "body" else request.query
        return inputs if isinstance(inputs, dict) else {}

    def get(self, request: Request, name: str | None) -> Json:
        value = dotted.get(self.inputs(request), name) if name else ABSENT
        return ABSENT if value is None or value == "" else value

    def put(self, request: Request, name: str | None, value: Json) -> Request:
        if name is None or (value is ABSENT and dotted.get(self.inputs(request), name) is ABSENT):
            return request
        if self.listing.inputs == "body":
            return replace(request, body=dotted.put(request.body, name, value))
        query = {**request.query, name: value}
        return replace(request, query={key: item for key, item in query.items() if item is not ABSENT})

    def size(self, request: Request) -> int | None:
        """The page size that was asked for, or else the documented one."""
        asked = self.get(request, self.listing.size)
        return whole(self.route.defaults.get(self.listing.size or "") if asked is ABSENT else asked)

    def start(self, request: Request, size: int) -> int | None:
        """How many rows come before a numbered page or an offset; None when the position makes no sense."""
        position = self.get(request, self.listing.position)
        if position is ABSENT:
            return 0
        if (count := whole(position)) is None:
            return None
        start = (count - self.first) * size if self.listing.paging == "page" else count
        return start if start >= 0 else None

    def at_start(self, request: Request) -> bool:
        if self.listing.paging in ("page", "offset"):
            return self.start(request, 1) == 0
        return self.get(request, self.listing.position) is ABSENT

    def question(self, request: Request) -> str:
        """What is being asked and by whom, whichever page of the answer is wanted."""
        bare = self.put(self.put(request, self.listing.position, ABSENT), self.listing.size, ABSENT)
        query = as_sent(bare.query)
        return digest(self.call.who, bare.headers.get("accept"), bare.operation, bare.path, query, bare.body or None)

    def rows(self, reply: Reply) -> list[Json] | None:
        return self.listing.rows_of(reply.body) if reply.success else None

    def total(self, reply: Reply) -> int | None:
        return whole(read_place(self.listing.total, reply.body, reply.headers))

    def after(self, request: Request, reply: Reply, rows: list[Json]) -> Request | None:
        """The request for the next page, or None at the end."""
        listing = self.listing
        more = read_place(listing.has_more, reply.body, reply.headers)
        if self.trusts_counts and more in (False, "false"):
            return None
        if listing.paging in ("cursor", "link"):
            lead = listing.next_of(reply.body, reply.headers)
            if lead is None:
                return None
            if listing.paging == "cursor" and not _LINK.match(str(lead)):
                return self.put(request, listing.position, lead) if listing.position else None
            # Only the link's query is used, so that a link can never lead a guard to another host.
            kept = request.query if self.restores_filters else self.call.unlisted_query
            return replace(request, query={**kept, **parse_query(urlsplit(str(lead)).query)})
        if not rows or listing.position is None or listing.paging == "none":
            return None
        start = whole(self.get(request, listing.position))
        if start is None:
            start = self.first if listing.paging == "page" else 0
        position = listing.position_after(start, 1, rows)
        return None if position is ABSENT else self.put(request, listing.position, position)

    def says_more(self, reply: Reply) -> bool:
        more = read_place(self.listing.has_more, reply.body, reply.headers)
        return more in (True, "true") or (more is None and self.listing.next_of(reply.body, reply.headers) is not None)

    def walk(
        self, request: Request, send: Send, size: int | None = None, *, pages: int | None = None, onward: bool = False
    ) -> Steps[Walk]:
        """Every row once, from the first page on, or `onward` from the request's own position."""
        listing = self.listing
        request = request if onward else self.put(request, listing.position, ABSENT)
        if size := size or self.route.largest:
            request = self.put(request, listing.size, size)
        found: list[Json] = []
        seen: set[str] = set()
        first, tail, latest = None, request, request
        budget = self.call.guards.max_pages
        for page in range(1, min(pages or budget, budget) + 1):
            reply = yield from send(request)
            rows = self.rows(reply)
            if rows is None:
                past_end = first is not None and listing.paging == "page" and reply.status in (404, 416)
                return Walk(first, found, page, tail) if first and past_end else Walk(reply, None, page)
            first = first or reply
            # Whole rows are compared, since the field that was taken for their id may not be one.
            fresh = [row for row in rows if repr(row) not in seen]
            seen.update(map(repr, rows))
            tail, latest = (latest, request) if fresh else (tail, latest)
            # Rows without ids may be equal and still be two.
            found += fresh if listing.id or not fresh else rows
            following = self.after(request, reply, rows)
            counted = listing.paging in ("page", "offset", "last_id")
            # Some servers answer a page past the end with the last page again.
            stuck = following == request or (counted and not fresh and self._last(reply, found))
            if self._is_cut_short(request, reply, rows, stuck and not fresh):
                break
            if following is None or stuck or (counted and self.trusts_counts and self.total(reply) == len(found)):
                return Walk(first, found, page, tail)
            request = following
        raise TooLong

    def _is_cut_short(self, request: Request, reply: Reply, rows: list[Json], repeats: bool) -> bool:
        """Whether there may be more rows, and no way on to them."""
        if self.listing.paging != "none":
            return repeats and bool(rows) and self.says_more(reply)
        total = self.total(reply)
        if self.says_more(reply):
            return True
        if self.trusts_counts and total is not None:
            return total > len(rows)
        return len(rows) == self.size(request) != total

    def _last(self, reply: Reply, found: list[Json]) -> bool:
        """Whether a page with nothing new on it is the end, and not rows pushed along by other writers."""
        total = self.total(reply) if self.trusts_counts else None
        return total is None or total <= len(found)

    def page(self, reply: Reply, request: Request, rows: list[Json], size: int, total: int | None) -> Reply:
        """The reply with these rows in it, and its echoes of size, position and page count put right."""
        listing = self.listing
        reply = put_place(replace(reply, body=dotted.put(reply.body, listing.rows, rows)), "header:etag", None)
        echoes: dict[str | None, Json] = {listing.size: size}
        if listing.paging in ("page", "offset"):
            position = whole(self.get(request, listing.position))
            echoes[listing.position] = position if position is not None else self.first * (listing.paging == "page")
        places = [*dotted.leaves(reply.body), *((f"header:{n}", whole(v)) for n, v in reply.headers.items())]
        for place, value in places:
            name = dotted.last(place.removeprefix("header:"))
            if type(value) is not int or place in (listing.total, listing.next):
                continue
            if name in echoes:
                reply = put_place(reply, place, echoes[name])
            elif _PAGE_COUNT.fullmatch(name) and total is not None:
                reply = put_place(reply, place, math.ceil(total / size))
        return reply

    def leading(self, reply: Reply, request: Request, name: str | None, position: Json) -> Reply:
        """The reply, leading on to this position, or nowhere when it is None."""
        listing = self.listing
        reply = put_place(reply, listing.has_more, position is not None)
        old = read_place(listing.next, reply.body, reply.headers)
        is_link = listing.paging == "link" or listing.next == "header:link" or _LINK.match(str(old))
        if position is not None and is_link:
            position = f"{request.url}?{write_query(self.put(request, name, position).query)}"
            if listing.next == "header:link":
                position = f'<{position}>; rel="next"'
        if position is None and old in (None, ""):
            return reply
        return put_place(reply, listing.next, position)

"""Guards on single pages of a listing: capped sizes, expiring cursors and hidden rows."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import dataclass, field, replace

from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.guards.call import Call
from skeptic.guards.file import Guard
from skeptic.guards.messages import Flow, Reply, Request, Send, named
from skeptic.guards.paging import Pager, write_query
from skeptic.guards.registry import acts_on
from skeptic.guards.values import digest, text

_LONGEST_TRAIL = 100_000  # rows


@acts_on("limit_capped", at=340)
def keep_paging(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    pager, cap = Pager.of(call), int(guard.number or 0)
    size = pager.size(request) if pager else None
    if pager and cap and (size is None or size <= cap):
        return (yield from send(request))
    if not (pager and cap and size) or pager.listing.paging == "none":
        reply = yield from send(request)
        if not pager or not cap or len(pager.rows(reply) or ()) == cap:
            call.warn(guard, "the server caps this listing, so more rows may exist than came back")
        return reply

    listing, numbered = pager.listing, pager.listing.paging in ("page", "offset")
    start = pager.start(request, size) if numbered else 0
    if start is None:
        return (yield from send(request))
    step, skip, asking = cap, 0, request
    if listing.paging == "page":
        skip = start % cap
        asking = pager.put(request, listing.position, pager.first + start // cap)
    elif listing.paging == "link":  # a link fixes the size of the pages after it, so they must add up
        step = next((n for n in range(cap, cap // 4, -1) if size % n == 0), cap)
        size -= size % step

    rows: list[Json] = []
    last, following = None, None
    for _ in range(call.guards.max_pages):
        wanted = step if listing.paging in ("page", "link") else min(step, size - len(rows))
        asking = pager.put(asking, listing.size, wanted)
        reply = yield from send(asking)
        page = pager.rows(reply)
        if page is None:
            if last and listing.paging == "page" and reply.status in (404, 416):
                following = None
                break
            return reply
        if page and listing.id and rows and page[-1] == rows[-1]:
            following = None  # a page past the end, answered with the last page again
            break
        if listing.paging == "page" and page and len(rows) % step:
            raise call.refuse(
                guard, f"Pages now hold fewer than {cap} rows. Ask for smaller pages, and run `skeptic check`."
            )
        rows += page
        last, following = reply, pager.after(asking, reply, page)
        if following in (None, asking) or len(rows) >= skip + size:
            break
        asking = following or asking
    else:
        raise call.refuse(guard, f"The server gives {cap} rows a page. Ask for fewer with {named(listing.size)}.")

    assert last is not None
    call.repaired(guard, f"the server gives at most {cap} rows a page, so this page was put together from several")
    total = pager.total(last)
    if not numbered:  # the server's cursor is past all of these rows, so none may be cut off
        return pager.page(last, request, rows, size, total)
    reply = pager.page(last, request, rows[skip : skip + size], size, total)
    leads_on = listing.next is None or listing.next_of(last.body, last.headers) is not None
    more = len(rows) > skip + size or (following is not None and leads_on)
    position = pager.first + start // size + 1 if listing.paging == "page" else start + size
    return pager.leading(reply, request, listing.position, position if more else None)


@dataclass(frozen=True)
class _Trail:
    """How a caller came by a cursor."""

    first: Request
    ids: tuple[str, ...]  # of the rows on one page
    before: _Trail | None
    length: int  # in rows, with those before
    at: float = field(default_factory=time.monotonic)


@acts_on("cursor_expires", at=360)
def restart_walk(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    pager = Pager.of(call)
    if pager is None:
        call.warn(guard, "cursors expire, so use each one at once")
        return (yield from send(request))
    mark = _mark(pager, request)
    trail: _Trail | None = call.memory.cursors.get(mark) or None
    reply = yield from send(request)
    statuses = (guard.detail["status"],) if guard.detail.get("status") else (400, 404, 410, 422)
    # Some servers answer an old cursor with a wrong page and no error. Only its age can tell.
    is_old = trail is None or time.monotonic() - trail.at > (guard.number or 0)
    if reply.status in statuses and (pager.rows(reply) is None or is_old):
        if trail:
            reply = yield from _resume(call, guard, pager, trail, mark, reply, send)
        elif not pager.at_start(request):
            call.warn(guard, "the cursor may have expired; start again from the first page and skip rows already seen")
    rows = pager.rows(reply)
    if rows is not None and (trail or pager.at_start(request)) and (following := pager.after(request, reply, rows)):
        first = trail.first if trail else replace(request, headers={})  # credentials are not kept
        ids = tuple(digest(pager.listing.identity(row)) for row in rows)
        length = len(ids) + 1 + (trail.length if trail else 0)
        if length <= _LONGEST_TRAIL:
            _remember(pager, following, _Trail(first, ids, trail, length))
    return reply


def _mark(pager: Pager, request: Request) -> tuple[str, ...] | None:
    """The key of a cursor. It includes the filters, since two listings may give out the same cursor."""
    if pager.listing.paging == "link" and pager.listing.position is None:
        return pager.call.who, request.operation, str(request.path), *sorted(write_query(request.query).split("&"))
    cursor = pager.get(request, pager.listing.position)
    return None if cursor is ABSENT else (pager.question(request), text(cursor))


def _remember(pager: Pager, following: Request, trail: _Trail) -> None:
    cursors, position = pager.call.memory.cursors, pager.listing.position
    weight = 25 * trail.length  # an entry keeps its whole trail alive
    mark = _mark(pager, following)
    cursors.put(mark, trail, weight)
    if position is None:
        return
    # A caller need not repeat its filters beside a cursor, as long as the cursor tells which they were.
    bare = replace(following, query=pager.call.unlisted_query, body=ABSENT)
    if (alone := _mark(pager, pager.put(bare, position, pager.get(following, position)))) != mark:
        other = cursors.get(alone)
        is_clear = other is None or (other and pager.question(other.first) == pager.question(trail.first))
        cursors.put(alone, trail if is_clear else False, weight)


def _resume(
    call: Call, guard: Guard, pager: Pager, trail: _Trail, mark: tuple[str, ...] | None, refusal: Reply, send: Send
) -> Flow:
    seen: Counter[str] = Counter()  # two rows may share what was taken for their id
    budget = call.guards.max_pages
    step: _Trail | None = trail
    while step:
        seen.update(step.ids)
        step, budget = step.before, budget + 1
    request = replace(trail.first, headers=call.request.headers)
    fresh = []
    for _ in range(budget):
        reply = yield from send(request)
        rows = pager.rows(reply)
        if rows is None:
            break
        for row in rows:
            seen[id := digest(pager.listing.identity(row))] -= 1
            if seen[id] < 0:
                fresh.append(row)
        following = pager.after(request, reply, rows)
        if following == request:
            break
        if following is None or (fresh and _mark(pager, following) != mark):
            call.repaired(guard, "the cursor had expired, so the walk was restarted and rows already seen were skipped")
            return replace(reply, body=dotted.put(reply.body, pager.listing.rows, fresh))
        request = following
    call.warn(guard, "the cursor had expired, and restarting the walk failed")
    return refusal


@acts_on("rows_hidden", at=350)
def send_flag(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    flag, pager = guard.detail.get("flag"), Pager.of(call)
    if not isinstance(flag, dict) or not flag:
        call.warn(guard, "this listing leaves out some rows that exist")
        return (yield from send(request))
    flagged = request
    for name, value in flag.items():
        if pager and pager.get(request, name) is ABSENT:
            flagged = pager.put(flagged, name, value)
        elif not pager and name not in request.query:
            flagged = replace(flagged, query={**flagged.query, name: value})
    reply = yield from send(flagged)
    if flagged is request:
        return reply
    if reply.status in (400, 422) and call.route.reads:  # a server that hides nothing may not know the flag
        return (yield from send(request))
    call.repaired(guard, f"sent {', '.join(map(named, flag))}, without which some rows are left out")
    return reply

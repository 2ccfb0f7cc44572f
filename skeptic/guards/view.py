"""Guards that need a whole listing: they filter, sort or count all of it, and then cut out the page asked for."""

from __future__ import annotations

import base64
import json
from dataclasses import replace

from skeptic.contract import dotted
from skeptic.contract.dotted import ABSENT, Json
from skeptic.guards.call import Call
from skeptic.guards.file import Guard
from skeptic.guards.messages import Flow, Reply, Request, Send, Steps, named
from skeptic.guards.paging import Pager, TooLong, Walk, put_place
from skeptic.guards.plans import PLANNERS, Plan
from skeptic.guards.values import digest, rank, text

_PREFIX = "skeptic."  # of the cursors that a guard hands out in place of the server's
_CARRIER = "skeptic_cursor"  # for links whose own parameter is not known
_REWALKS = 4


def whole_listing(call: Call, guards: list[Guard], request: Request, send: Send) -> Flow:
    pager = Pager.of(call)
    if pager is None or request.opaque or not call.route.reads:
        for guard in guards:
            if guard.kind != "delete_incomplete" and _concerns(guard, request):
                call.warn(guard, f"{named(guard.parameter or 'the result')} does not work as documented")
        return (yield from send(request))

    listing = pager.listing
    carrier = listing.position or _CARRIER
    position, after = pager.get(request, carrier), None
    if isinstance(position, str) and position.startswith(_PREFIX):
        request, after = _reopen(call, guards[0], pager, pager.put(request, carrier, ABSENT), position)
    plan = Plan(call, pager, request, request)
    for guard in guards:
        PLANNERS[guard.kind](plan, guard)
    if not plan.reasons and after is None:
        return (yield from send(request))
    leader = plan.reasons[0][0] if plan.reasons else guards[0]
    if listing.paging in ("cursor", "link") and after is None and position is not ABSENT:
        call.warn(leader, "this page could not be corrected, because its walk began without the guard")
        return (yield from send(request))

    size = pager.size(request)
    if (size is not None and size < 1) or (listing.paging in ("page", "offset") and pager.start(request, 1) is None):
        return (yield from send(request))  # the server will say what is wrong with it
    held = call.memory.views.pop((pager.question(request), text(position))) if position is not ABSENT else None
    if held:
        first, rows, usual = held
    elif call.memory.too_long.get(pager.question(plan.wide)):
        return (yield from _too_long(plan, leader, send))
    else:
        try:
            walk = yield from _gather(plan, send)
        except TooLong:
            call.memory.too_long.put(pager.question(plan.wide))
            return (yield from _too_long(plan, leader, send))
        if walk.rows is None:
            return walk.reply
        first, rows, usual = walk.reply, _arrange(plan, walk.rows), len(walk.rows)
        if size is None and listing.paging != "none" and rows:  # the server's own page size is not documented
            sample = yield from send(pager.put(plan.wide, listing.position, ABSENT))
            usual = len(pager.rows(sample) or rows)
    size = size or max(usual, 1)

    start = _start(plan, leader, rows, size, after)
    page = rows[start : start + size]
    following = _position(plan, page, start, size) if start + size < len(rows) else None
    if following is not None:
        call.memory.views.put((pager.question(request), text(following)), (first, rows, usual))
    reply = pager.leading(pager.page(first, request, page, size, len(rows)), request, carrier, following)
    for guard, message in plan.reasons:
        call.repaired(guard, message)
    return _counted(plan, reply, len(rows), start + size < len(rows))


def _concerns(guard: Guard, request: Request) -> bool:
    name = guard.parameter
    if name is None or guard.kind in ("count_differs", "pagination_unstable"):
        return True
    return name in request.query or name.lower() in request.headers or dotted.get(request.body, name) is not ABSENT


def _gather(plan: Plan, send: Send) -> Steps[Walk]:
    pager = plan.pager
    walk = yield from pager.walk(plan.wide, send)
    if walk.reply.status in (400, 422) and plan.widened:  # a widened bound may have left the range allowed
        for name in plan.widened:
            plan.wide = pager.put(plan.wide, name, ABSENT)
        walk = yield from pager.walk(plan.wide, send)
    if walk.rows is None:
        return walk
    if plan.rewalk:
        yield from _rewalk(plan, plan.rewalk, walk, send)
    for request, ids in plan.ask_server:
        answer = yield from pager.walk(request, send)
        if answer.rows is None:
            return answer
        ids.update(map(pager.listing.identity, answer.rows))
    return walk


def _rewalk(plan: Plan, guard: Guard, walk: Walk, send: Send) -> Steps[None]:
    """Rows get lost where pages meet, so walks with other page sizes find them."""
    pager, rows = plan.pager, walk.rows or []
    identity = pager.listing.identity
    size, total = len(pager.rows(walk.reply) or ()), pager.total(walk.reply)
    for shorter in range(1, min(_REWALKS + 1, size)):
        if len(rows) == total or walk.pages == 1 or pager.listing.size is None:
            break
        again = yield from pager.walk(plan.wide, send, size - shorter)
        before = len(rows)
        known = {identity(row): row for row in rows}
        previous = None
        for row in again.rows or ():
            if identity(row) not in known:
                rows.insert(0 if previous is None else rows.index(previous) + 1, row)
            previous = known.setdefault(identity(row), row)
        if len(rows) == before and total is None:
            break
    if total is not None and len(rows) < total and not plan.call.on("count_differs"):
        plan.call.warn(guard, f"only {len(rows)} of {total} rows could be reached; narrow the listing with a filter")
    elif total is None and guard.detail.get("fault") == "ends_early" and pager.listing.paging in ("cursor", "link"):
        plan.call.warn(guard, "this listing can end before its last row; narrow it with a filter")


def _too_long(plan: Plan, guard: Guard, send: Send) -> Flow:
    pages = plan.call.guards.max_pages
    if plan.tests or plan.sort:
        raise plan.call.refuse(
            guard,
            f"The server does not filter or sort this as documented, and the listing is longer than {pages} pages, "
            "too long to correct here. Narrow it with another filter, or raise max_pages (--max-pages).",
        )
    plan.call.warn(guard, f"the listing is longer than {pages} pages, so its paging and counts were not checked")
    return (yield from send(plan.request))


def _arrange(plan: Plan, rows: list[Json]) -> list[Json]:
    for test in plan.tests:
        rows = test(rows)
    if plan.sort:
        name, descending = plan.sort
        valued = [row for row in rows if dotted.get(row, name) not in (None, ABSENT)]
        keys = [_sort_key(dotted.get(row, name)) for row in valued]
        # A server may order text with or without regard to case, and either is as documented.
        exact = [rank(dotted.get(row, name)) for row in valued]
        ways = (False, True) if descending is None else (descending,)
        if not any(order == sorted(order, reverse=way) for order in (keys, exact) for way in ways):
            valued.sort(key=lambda row: _sort_key(dotted.get(row, name)), reverse=bool(descending))
            rows = valued + [row for row in rows if dotted.get(row, name) in (None, ABSENT)]
    return rows


def _sort_key(value: Json) -> tuple[int, Json]:
    return rank(value.casefold() if isinstance(value, str) else value)


def _start(plan: Plan, guard: Guard, rows: list[Json], size: int, after: str | None) -> int:
    pager, listing = plan.pager, plan.pager.listing
    if listing.paging in ("page", "offset"):
        return pager.start(plan.request, size) or 0
    if listing.paging == "last_id" and (last := pager.get(plan.request, listing.position)) is not ABSENT:
        marks = [text(dotted.get(row, listing.id or "id") or None) for row in rows]
        after = text(last)
    elif after is not None:
        marks = [digest(listing.identity(row)) for row in rows]
    else:
        return 0
    if after not in marks:
        raise plan.call.refuse(guard, "The row that this page should follow is gone. Start again from the first page.")
    return marks.index(after) + 1


def _position(plan: Plan, page: list[Json], start: int, size: int) -> Json:
    pager, listing = plan.pager, plan.pager.listing
    if listing.paging == "none":
        return None
    if listing.paging == "page":
        return pager.first + start // size + 1
    if listing.paging == "offset":
        return start + size
    if listing.paging == "last_id":
        return dotted.get(page[-1], listing.id or "id") or None
    # It carries the documented inputs, since a caller need not repeat its filters beside a cursor.
    inputs = {name: v for name, v in pager.inputs(plan.request).items() if name.partition("[")[0] in pager.route.inputs}
    inputs.pop(listing.position or "", None)
    packed = json.dumps([digest(listing.identity(page[-1])), inputs], separators=(",", ":"))
    return _PREFIX + base64.urlsafe_b64encode(packed.encode()).decode().rstrip("=")


def _reopen(call: Call, guard: Guard, pager: Pager, request: Request, cursor: str) -> tuple[Request, str]:
    try:
        after, inputs = json.loads(base64.urlsafe_b64decode(cursor.removeprefix(_PREFIX) + "=="))
        for name, value in inputs.items():
            if pager.get(request, name) is ABSENT:
                request = pager.put(request, name, value)
    except (ValueError, TypeError, AttributeError, RecursionError):
        message = f"{named(pager.listing.position or _CARRIER)} is damaged. Send it exactly as it was given."
        raise call.refuse(guard, message) from None
    return request, str(after)


def _counted(plan: Plan, reply: Reply, total: int, more: bool) -> Reply:
    listing = plan.pager.listing
    reply = put_place(put_place(reply, listing.total, total), listing.has_more, more)
    for guard in plan.call.on("count_differs"):
        if isinstance(place := guard.detail.get("place"), str) and guard.detail.get("role") != "pages":
            reply = put_place(reply, place, more if guard.detail.get("role") == "has_more" else total)
    return replace(reply, headers={name: value for name, value in reply.headers.items() if name != "etag"})

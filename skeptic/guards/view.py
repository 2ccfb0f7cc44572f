"""Guards that need a whole listing: they filter, sort or count all of it, and then cut out the page asked for."""

from __future__ import annotations

import base64
import time
import unicodedata
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.guards.call import Call
from skeptic.guards.caller import CREDENTIAL
from skeptic.guards.deletions import living
from skeptic.guards.digits import dumps, loads
from skeptic.guards.file import Guard
from skeptic.guards.messages import Flow, Reply, Request, Send, Steps, named
from skeptic.guards.paging import Pager, TooLong, Walk, put_place
from skeptic.guards.plans import PLANNERS, Plan, Unfit, impossible
from skeptic.guards.registry import acts_on
from skeptic.guards.values import digest, rank, text

_PREFIX = "skeptic."  # of the cursors that a guard hands out in place of the server's
_CARRIER = "skeptic_cursor"  # for links whose own parameter is not known
_REWALKS = 4


@dataclass(frozen=True)
class _View:
    first: Reply
    rows: list[Json]
    usual: int  # the server's own page size
    at: float
    weight: int


@acts_on(*PLANNERS, at=330, together=True)
def whole_listing(call: Call, guards: list[Guard], request: Request, send: Send) -> Flow:
    standing = list(guards)
    while True:
        try:
            return (yield from _corrected(call, guards[0], standing, request, send))
        except Unfit as unfit:
            name = named(unfit.guard.parameter)
            call.warn(unfit.guard, f"{name} does not act as it did when tested, so the server's rows were left alone")
            standing.remove(unfit.guard)


def _corrected(call: Call, leader: Guard, guards: list[Guard], request: Request, send: Send) -> Flow:
    pager = Pager.of(call)
    if pager is None or request.opaque or not call.route.reads or "range" in request.headers:
        for guard in guards:
            if guard.kind != "delete_incomplete" and concerns(guard, request):
                call.warn(guard, f"{named(guard.parameter or 'the result')} does not work as documented")
        return (yield from send(request))

    listing = pager.listing
    carrier = listing.position or _CARRIER
    position, after = pager.get(request, carrier), None
    if isinstance(position, str) and position.startswith(_PREFIX):
        request, after = _reopen(call, leader, pager, pager.put(request, carrier, ABSENT), position)
    plan = Plan(call, pager, request, request)
    for guard in guards:
        PLANNERS[guard.kind](plan, guard)
    if not plan.reasons and after is None:
        return (yield from send(request))
    leader = plan.reasons[0][0] if plan.reasons else leader
    if listing.paging in ("cursor", "link") and after is None and position is not ABSENT:
        call.warn(leader, "this page could not be corrected, because its walk began without the guard")
        return (yield from send(request))

    size = pager.size(request)
    if (size is not None and size < 1) or (listing.paging in ("page", "offset") and pager.start(request, 1) is None):
        return (yield from send(request))  # the server will say what is wrong with it
    held: _View | None = (
        call.memory.views.pop((pager.question(request), text(position))) if position is not ABSENT else None
    )
    view = held
    if view is None or view.at <= (call.memory.changed.get((call.origin, request.operation)) or 0):
        view = yield from _view(plan, size, send)
    if view is None:
        return (yield from _too_long(plan, leader, send, midway=after is not None))
    if view.usual < 0:
        return view.first
    rows, size = view.rows, size or max(view.usual, 1)

    start = yield from _start(plan, leader, rows, size, after, held, send)
    page = rows[start : start + size]
    following = _position(plan, rows, start, size) if start + size < len(rows) else None
    if following is not None:
        if text(following) == text(position if position is not ABSENT else None):
            raise call.refuse(leader, "Rows here share the id by which they are paged. Ask for a larger page.")
        kept = replace(view, first=put_place(replace(view.first, source=None), "header:set-cookie", None))
        call.memory.views.put((pager.question(request), text(following)), kept, view.weight)
    reply = pager.leading(pager.page(view.first, request, page, size, len(rows)), request, carrier, following)
    for guard, message in plan.reasons:
        call.repaired(guard, message)
    return _counted(plan, reply, len(rows), start + size < len(rows))


def _view(plan: Plan, size: int | None, send: Send) -> Steps[_View | None]:
    """The corrected listing; None when its end is out of reach. After a failure, `usual` is negative."""
    pager, memory, began = plan.pager, plan.call.memory, time.monotonic()
    question = pager.question(plan.wide), pager.route.largest or size
    if memory.too_long.get(question):
        return None
    try:
        walk = yield from _gather(plan, send)
    except TooLong:
        memory.too_long.put(question)
        return None
    if walk.rows is None:
        return _View(walk.reply, [], -1, began, 0)
    rows, usual = _arrange(plan, walk.rows), len(walk.rows)
    for guard in plan.deleted:
        rows = yield from living(plan.call, guard, rows)
    if size is None and pager.listing.paging != "none" and rows:  # the server's own page size is not documented
        sample = yield from send(pager.put(plan.wide, pager.listing.position, ABSENT))
        usual = len(pager.rows(sample) or rows)
    return _View(walk.reply, rows, usual, began, len(repr((walk.reply.body, rows))))


def concerns(guard: Guard, request: Request) -> bool:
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
    for guard, test in plan.ignored:
        if len(test(walk.rows)) < len(walk.rows) and (yield from _is_heeded(plan, guard, walk, send)):
            raise Unfit(guard)
    for request, ids in plan.ask_server:
        answer = yield from pager.walk(request, send)
        if answer.rows is None:
            return answer
        ids.update(map(pager.listing.identity, answer.rows))
    return walk


def _is_heeded(plan: Plan, guard: Guard, walk: Walk, send: Send) -> Steps[bool]:
    """Whether the server leaves rows out for a filter that it is said to ignore. It then knows best what that means."""
    pager, rows = plan.pager, walk.rows or []
    if (value := impossible(plan, guard)) is not ABSENT:
        first = pager.put(plan.wide, pager.listing.position, ABSENT)
        if pager.rows((yield from send(pager.put(first, guard.parameter, value)))) == []:
            return True
    try:
        control = yield from pager.walk(pager.put(plan.wide, guard.parameter, ABSENT), send)
    except TooLong:
        return True
    if plan.rewalk and control.rows is not None:
        yield from _rewalk(
            replace(plan, wide=pager.put(plan.wide, guard.parameter, ABSENT)), plan.rewalk, control, send
        )
    identity = pager.listing.identity
    if control.rows is None or Counter(map(identity, control.rows)) == Counter(map(identity, rows)):
        return False
    # Another writer may have come between the two walks.
    again = yield from pager.walk(plan.wide, send)
    return again.rows is not None and set(map(identity, again.rows)) == set(map(identity, rows))


def _rewalk(plan: Plan, guard: Guard, walk: Walk, send: Send) -> Steps[None]:
    """Rows get lost where pages meet, so walks with other page sizes find them."""
    pager, rows = plan.pager, walk.rows or []
    identity = pager.listing.identity
    size, total = len(pager.rows(walk.reply) or ()), pager.total(walk.reply)
    if pager.listing.id and total is not None and len(rows) > total:  # a row that changed came twice
        once = list({identity(row): row for row in rows}.values())
        rows[:] = once if len(once) >= total else rows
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


def _too_long(plan: Plan, guard: Guard, send: Send, *, midway: bool) -> Flow:
    pages = plan.call.guards.max_pages
    # The server knows no cursor of ours, and would answer one with the first page, again and again.
    if plan.tests or plan.sort or midway:
        raise plan.call.refuse(
            guard,
            f"The server does not filter or sort this as documented, and the listing is longer than {pages} pages "
            "or cannot be paged. Narrow it with another filter, or raise max_pages (--max-pages).",
        )
    plan.call.warn(guard, f"the listing is longer than {pages} pages, or cannot be paged, so it was not corrected")
    return (yield from send(plan.request))


def _arrange(plan: Plan, rows: list[Json]) -> list[Json]:
    for test in plan.tests:
        rows = test(rows)
    if plan.sort:
        name, descending = plan.sort
        valued = [row for row in rows if dotted.get(row, name) not in (None, ABSENT)]
        values = [dotted.get(row, name) for row in valued]
        # Text that is only now and then a number is text.
        is_text = all(isinstance(v, str) for v in values) and len({rank(v)[0] for v in values}) > 1
        # A server may order text with or without regard to case and accents, and each is as documented.
        keys: list[Callable[[Json], Json]] = [str.casefold, str] if is_text else [_sort_key, rank]
        orders = [list(map(key, values)) for key in (*keys, _collated)]
        ways = (False, True) if descending is None else (descending,)
        if not any(order == sorted(order, reverse=way) for order in orders for way in ways):
            valued.sort(key=lambda row: keys[0](dotted.get(row, name)), reverse=bool(descending))
            rows = valued + [row for row in rows if dotted.get(row, name) in (None, ABSENT)]
    return rows


def _sort_key(value: Json) -> tuple[int, Json]:
    return rank(value.casefold() if isinstance(value, str) else value)


def _collated(value: Json) -> tuple[int, Json]:
    if (ranked := rank(value))[0] < 2:
        return ranked
    return 2, "".join(filter(str.isalnum, unicodedata.normalize("NFKD", ranked[1].casefold())))


def _marks(plan: Plan, rows: list[Json]) -> list[str]:
    """What a position names each row by. In a cursor of ours, rows that share an id are told apart by their turn."""
    listing = plan.pager.listing
    if listing.paging == "last_id":
        return [text(None if (id := dotted.get(row, listing.id or "id")) is ABSENT else id) for row in rows]
    turns: Counter[str] = Counter()
    marks = []
    for identity in map(listing.identity, rows):
        marks.append(digest(identity, turns[identity]) if turns[identity] else digest(identity))
        turns[identity] += 1
    return marks


def _start(
    plan: Plan, guard: Guard, rows: list[Json], size: int, after: str | None, held: _View | None, send: Send
) -> Steps[int]:
    pager, listing = plan.pager, plan.pager.listing
    if listing.paging in ("page", "offset"):
        return pager.start(plan.request, size) or 0
    if listing.paging == "last_id" and (last := pager.get(plan.request, listing.position)) is not ABSENT:
        after = text(last)
    if after is None:
        return 0
    marks = _marks(plan, rows)
    if held and held.rows is not rows and after in (earlier := _marks(plan, held.rows)):
        # After a write, the walk goes on at the first of the rows that were still to come.
        to_come = set(earlier[earlier.index(after) + 1 :])
        return next((index for index, mark in enumerate(marks) if mark in to_come), len(rows))
    if marks.count(after) == 1:
        return marks.index(after) + 1
    if listing.paging == "last_id" and after not in marks and not plan.sort:  # the server knows what follows any id
        with suppress(TooLong):
            rest = yield from pager.walk(plan.wide, send, onward=True)
            if rest.rows is not None:
                to_come = set(_marks(plan, rest.rows))
                return next((index for index, mark in enumerate(marks) if mark in to_come), len(rows))
    raise plan.call.refuse(guard, "The row that this page should follow is gone. Start again from the first page.")


def _position(plan: Plan, rows: list[Json], start: int, size: int) -> Json:
    pager, listing = plan.pager, plan.pager.listing
    if listing.paging == "none":
        return None
    if listing.paging == "page":
        return pager.first + start // size + 1
    if listing.paging == "offset":
        return start + size
    if listing.paging == "last_id":
        last = dotted.get(rows[start + size - 1], listing.id or "id")
        return None if last is ABSENT else last
    # It carries the documented inputs, since a caller need not repeat its filters beside a cursor. Of the rest, which
    # may be credentials, it has only the names.
    sent = {name: value for name, value in pager.inputs(plan.request).items() if name != listing.position}
    inputs = {name: v for name, v in sent.items() if pager.route.documents(name) and not CREDENTIAL.search(name)}
    others = [name for name in sent if name not in inputs and pager.get(plan.request, name) is not ABSENT]
    packed = dumps([_marks(plan, rows[: start + size])[-1], inputs, *others])
    return _PREFIX + base64.urlsafe_b64encode(packed.encode()).decode().rstrip("=")


def _reopen(call: Call, guard: Guard, pager: Pager, request: Request, cursor: str) -> tuple[Request, str]:
    try:
        after, inputs, *others = loads(base64.urlsafe_b64decode(cursor.removeprefix(_PREFIX) + "=="))
        for name, value in inputs.items():
            if pager.get(request, name) is ABSENT:
                request = pager.put(request, name, value)
        missing = [name for name in others if pager.get(request, name) is ABSENT]
    except (ValueError, TypeError, AttributeError, RecursionError):
        message = f"{named(pager.listing.position or _CARRIER)} is damaged. Send it exactly as it was given."
        raise call.refuse(guard, message) from None
    if missing:
        raise call.refuse(guard, f"Send {named(missing[0])} with every page, as with the first.")
    return request, str(after)


def _counted(plan: Plan, reply: Reply, total: int, more: bool) -> Reply:
    listing = plan.pager.listing
    reply = put_place(put_place(reply, listing.total, total), listing.has_more, more)
    for guard in plan.call.on("count_differs"):
        if isinstance(place := guard.detail.get("place"), str) and guard.detail.get("role") != "pages":
            reply = put_place(reply, place, more if guard.detail.get("role") == "has_more" else total)
    return reply

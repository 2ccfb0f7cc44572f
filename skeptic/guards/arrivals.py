"""Telling which rows are new since a create began, at as few calls as will prove it.

The rows are listed before each create. In a run of creates on a long listing that grows at one end, only that end is
read: a row that is later found within it or beyond it, and was not there, is new.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from statistics import median_low
from typing import Literal

from skeptic.core.dotted import Json
from skeptic.guards.call import Call
from skeptic.guards.freshness import LONGEST_WAIT, MARGIN
from skeptic.guards.lookup import listed
from skeptic.guards.messages import Request, Sleep, Steps
from skeptic.guards.paging import Pager, TooLong
from skeptic.guards.values import key_in

Key = tuple[str, ...]
End = Literal["head", "tail"]
MadeAt = Callable[[Key], float | None]  # when this caller made a row

_SHORT = 2  # pages. A longer listing is narrowed by the values sent, where it takes them as filters
_RUN = 3  # creates, which show where new rows go
_TAIL = 8  # pages


@dataclass(frozen=True)
class Before:
    keys: set[Key | None]
    look: Callable[[], Steps[list[Json] | None]]  # lists the same rows again
    end: End | None = None  # the keys are those of this end alone

    def new(self, rows: list[Json], key: list[str]) -> dict[Key, Json]:
        keyed = [(key_in(row, key), row) for row in (reversed(rows) if self.end == "tail" else rows)]
        if self.end:
            places = [index for index, (each, _) in enumerate(keyed) if each in self.keys]
            keyed = keyed[: median_low(places or [0])]  # the middle one, since a row that changes may move
        return {each: row for each, row in keyed if each and each not in self.keys}


@dataclass
class _Habit:
    creates: int = 0
    end: End | None = None
    tail: Request | None = None  # a page near the end, without credentials


def before_create(call: Call, fields: Json, made_at: MadeAt) -> Steps[Before | None]:
    lists = sorted(call.route.thing.lists, key=lambda key: "search" in key)  # a search may need a query
    lags = {
        key: guard.number or 0
        for key in lists
        for guard in call.on("read_lags", operation=key)
        if not guard.detail.get("search")
    }
    found = yield from _among(call, fields, [key for key in lists if key not in lags], made_at)
    if found or not lags or (wait := max(lags.values()) * MARGIN) > LONGEST_WAIT:
        return found
    yield Sleep(wait)  # a row that someone made a moment ago must show first
    return (yield from _among(call, fields, list(lags), made_at))


def _among(call: Call, fields: Json, lists: list[str], made_at: MadeAt) -> Steps[Before | None]:
    for narrow, pages in ((False, _SHORT), (True, None), (False, None)):
        for key in lists:
            look = partial(listed, call, fields, narrow=narrow, among=[key])
            if (rows := (yield from look(pages=pages, hurried=True))) is not None:
                return Before(_keys(call, rows), look)
            if pages and (found := (yield from _at_end(call, fields, key, made_at))):
                return found
    return None


def _at_end(call: Call, fields: Json, operation: str, made_at: MadeAt) -> Steps[Before | None]:
    pager, request = Pager.of(call, operation), call.address(operation, row=fields)
    if pager is None or request is None:
        return None
    look, send = partial(listed, call, fields, among=[operation]), partial(call.fetch, hurried=True)
    habit: _Habit | None = call.memory.habits.get(pager.question(request))
    if habit is None:
        call.memory.habits.put(pager.question(request), habit := _Habit())
    habit.creates += 1
    if habit.end == "head":
        first = pager.put(request, pager.listing.size, pager.route.largest) if pager.route.largest else request
        rows = pager.rows((yield from send(first)))
        return Before(_keys(call, rows), look, "head") if rows else None
    # Where new rows go is asked at the fourth create, the eighth and so on, since a listing may be slow to show them.
    if not habit.end and (habit.creates <= _RUN or habit.creates.bit_count() > 1):
        return None
    tail = habit.tail if habit.end else None
    try:
        start = replace(tail, headers=request.headers) if tail else request
        walk = yield from pager.walk(start, send, pages=_TAIL if tail else None, onward=bool(tail))
    except TooLong:
        habit.end = None
        return None
    if not walk.rows or walk.tail is None:
        habit.end = None
        return None
    habit.tail = replace(walk.tail, headers={})
    if not tail:
        habit.end = _end_of(call, walk.rows, len(pager.rows(walk.reply) or ()), made_at)
    return Before(_keys(call, walk.rows), look, "tail" if tail else None)


def _end_of(call: Call, rows: list[Json], page: int, made_at: MadeAt) -> End | None:
    """The end at which this caller's latest rows are."""
    times = ((made_at(key), index) for index, row in enumerate(rows) if (key := key_in(row, call.route.thing.key)))
    places = [index for _, index in sorted((at, index) for at, index in times if at)[-_RUN:]]
    if len(places) < _RUN:
        return None
    return "head" if max(places) < page else "tail" if min(places) >= len(rows) - page else None


def _keys(call: Call, rows: list[Json]) -> set[Key | None]:
    return {key_in(row, call.route.thing.key) for row in rows}

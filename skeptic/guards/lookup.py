"""Finding rows through the listings of a resource."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.guards.call import Call
from skeptic.guards.messages import Steps
from skeptic.guards.paging import Pager, TooLong


def listed(
    call: Call,
    fields: Json = None,
    *,
    narrow: bool = False,
    among: Sequence[str] | None = None,
    pages: int | None = None,
    unhidden: bool = False,
    hurried: bool = False,
) -> Steps[list[Json] | None]:
    """Every row of the call's resource, or None when they cannot all be had within so many pages.

    `fields` are those of a row that is sought. With `narrow`, they are also sent as filters of the same names.
    """
    # A search may need a query, or lag, so plain listings come first.
    keys = call.route.thing.lists if among is None else among
    for key in sorted(keys, key=lambda key: bool(call.on("read_lags", operation=key)) or "search" in key):
        pager, request = Pager.of(call, key), call.address(key, row=fields)
        if pager is None or request is None:
            continue
        if narrow:
            paging = (pager.listing.size, pager.listing.position)
            filters = {name: dotted.get(fields, name) for name in pager.route.inputs if name not in paging}
            filters = {name: v for name, v in filters.items() if v is not ABSENT and isinstance(v, str | int)}
            filters = {name: v for name, v in filters.items() if pager.get(request, name) is ABSENT}
            if not filters:
                continue
            for name, value in filters.items():
                request = pager.put(request, name, value)
        vain = pager.question(request), pages
        if call.memory.too_long.get(vain):
            continue
        try:
            walk = yield from pager.walk(request, partial(call.fetch, unhidden=unhidden, hurried=hurried), pages=pages)
        except TooLong:
            call.memory.too_long.put(vain)
            continue
        if walk.rows is not None:
            return walk.rows
    return None

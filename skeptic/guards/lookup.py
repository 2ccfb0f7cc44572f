"""Finding rows through the listings of a resource."""

from __future__ import annotations

from skeptic.contract import dotted
from skeptic.contract.dotted import ABSENT, Json
from skeptic.guards.call import Call
from skeptic.guards.messages import Steps
from skeptic.guards.paging import Pager, TooLong


def listed(call: Call, fields: Json = None, *, narrow: bool = False) -> Steps[list[Json] | None]:
    """Every row of the call's resource, or None when they cannot all be had.

    `fields` are those of a row that is sought. With `narrow`, they are also sent as filters of the same names.
    """
    # A search may need a query, or lag, so plain listings come first.
    for key in sorted(
        call.route.thing.lists, key=lambda key: bool(call.on("read_lags", operation=key)) or "search" in key
    ):
        pager, request = Pager.of(call, key), call.address(key, row=fields)
        if pager is None or request is None:
            continue
        if narrow:
            paging = (pager.listing.size, pager.listing.position)
            filters = {name: dotted.get(fields, name) for name in pager.route.inputs if name not in paging}
            filters = {name: v for name, v in filters.items() if v is not ABSENT and isinstance(v, str | int)}
            if not filters:
                continue
            for name, value in filters.items():
                request = pager.put(request, name, value)
        try:
            walk = yield from pager.walk(request, call.fetch)
        except TooLong:
            continue
        if walk.rows is not None:
            return walk.rows
    return None

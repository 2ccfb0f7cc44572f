"""What each guard on a whole listing wants done to it. The plans of several guards add up."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal

from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.guards.call import Call
from skeptic.guards.deletions import asks_for_deleted, has_deleted
from skeptic.guards.file import Guard
from skeptic.guards.messages import Request, named
from skeptic.guards.paging import Pager
from skeptic.guards.values import DATE, each, moment, number, rank, text

Rows = list[Json]
_ABOUT_ORDER = re.compile("sort|order|direction", re.IGNORECASE)
_FAR = 2**31 - 1
_EVERY = ("all", "any", "*")
_MATCHES: dict[str, Callable[[str, str], bool]] = {
    "exact": operator.eq,
    "prefix": str.startswith,
    "substring": operator.contains,
}


class Unfit(Exception):
    """The server's answer does not fit what the guard takes its parameter to mean, so the guard must stand back."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard


@dataclass
class Plan:
    call: Call
    pager: Pager
    request: Request  # what the caller asked
    wide: Request  # what is asked of the server: it must return at least the right rows
    reasons: list[tuple[Guard, str]] = field(default_factory=list)
    tests: list[Callable[[Rows], Rows]] = field(default_factory=list)
    sort: tuple[str, bool | None] | None = None  # a field, and whether it descends; None allows either
    widened: list[str] = field(default_factory=list)
    rewalk: Guard | None = None
    ask_server: list[tuple[Request, set[str]]] = field(default_factory=list)  # each set is filled with the answer
    ignored: list[tuple[Guard, Callable[[Rows], Rows]]] = field(default_factory=list)  # filters said to do nothing
    deleted: list[Guard] = field(default_factory=list)

    def sent(self, guard: Guard) -> Json:
        return self.pager.get(self.request, guard.parameter)

    def cannot(self, guard: Guard) -> None:
        self.call.warn(guard, f"{named(guard.parameter or 'the order')} does not work as documented; check the rows")

    def keep(self, guard: Guard, name: str, test: Callable[[Rows], Rows]) -> None:
        def checked(rows: Rows) -> Rows:
            # The field may be one that only some rows have, unless the caller chose which fields to get.
            if rows and all(value is ABSENT for row in rows for value in each(row, name)):
                message = (
                    f"{named(guard.parameter)} must be applied to {named(name)}, which no row has. Ask for that field."
                )
                raise self.call.refuse(guard, message)
            return test(rows)

        self.tests.append(checked)
        if guard.kind == "parameter_ignored":
            self.ignored.append((guard, test))
        self.reasons.append((guard, f"{named(guard.parameter)} was applied to the whole listing here, as documented"))


def _ignored(plan: Plan, guard: Guard) -> None:
    if plan.sent(guard) is ABSENT:
        if (guard.parameter or "").lower() in plan.request.headers:
            plan.cannot(guard)
        return
    role = guard.detail.get("role")
    if role == "size" and guard.detail.get("partial"):  # only a size of 0 is ignored
        if text(plan.sent(guard)) == "0":
            plan.cannot(guard)
    elif role == "size":
        plan.reasons.append((guard, f"the server ignores {named(guard.parameter)}, so the page was cut here"))
    elif role == "sort":
        _order(plan, guard)
    elif role == "range":
        _bound(plan, guard, widen=False)
    elif role in ("filter", "search") and guard.detail.get("field") and (role == "filter" or guard.detail.get("match")):
        _filter(plan, guard)
    else:
        plan.cannot(guard)


def _matcher(guard: Guard, wanted: list[str], match: str, ignore_case: bool) -> Callable[[Json], bool]:
    combine = all if guard.detail.get("combine") == "all" else any

    def one(value: Json, want: str) -> bool:
        if match == "exact" and (not isinstance(value, str) or moment(value)):
            return rank(value) == rank(want.lower())
        have = text(value)
        return _MATCHES[match](have.casefold(), want.casefold()) if ignore_case else _MATCHES[match](have, want)

    def matches(row: Json) -> bool:
        found = [value for value in each(row, guard.detail["field"]) if value not in (None, ABSENT)]
        values = [item for value in found for item in (value if isinstance(value, list) else [value])]
        return combine(any(one(value, want) for value in values) for want in wanted)

    return matches


def _readings(plan: Plan, guard: Guard) -> tuple[Callable[[Json], bool], Callable[[Json], bool]]:
    """Two tests of a row: what the docs surely promise, and the most that they might mean."""
    sent, match, ignore_case = plan.sent(guard), guard.detail.get("match"), guard.detail.get("ignore_case")
    whole = [text(item) for item in (sent if isinstance(sent, list) else [sent])]
    parts = [part.strip() for item in whole for part in item.split(",")]
    # Otherwise a comma is part of the value.
    several = guard.detail.get("combine") or guard.parameter in plan.pager.route.lists
    strict = _matcher(guard, parts if several else whole, match if match in _MATCHES else "exact", bool(ignore_case))
    loose = [
        _matcher(guard, wanted, match if match in _MATCHES else "substring", ignore_case is not False)
        for wanted in (whole, parts)
    ]
    return strict, lambda row: any(test(row) for test in loose)


def _filter(plan: Plan, guard: Guard) -> None:
    strict, generous = _readings(plan, guard)

    def filtered(rows: Rows) -> Rows:
        kept = list(filter(strict, rows))
        # Rows that all fit some reading of the filter suggest that the server did apply it.
        return rows if all(map(generous, rows)) or (not kept and text(plan.sent(guard)).lower() in _EVERY) else kept

    plan.keep(guard, guard.detail["field"], filtered)


def _match(plan: Plan, guard: Guard) -> None:
    detail = guard.detail
    if plan.sent(guard) is ABSENT:
        return
    match, ignore_case = detail.get("match"), detail.get("ignore_case")
    if not detail.get("field") or (match not in _MATCHES and ignore_case is None and not detail.get("combine")):
        plan.cannot(guard)
        return
    strict, generous = _readings(plan, guard)
    # Where the docs leave room (they state the case, say, and not whether a prefix will do), the server decides.
    served: set[str] = set()
    has_room = match not in _MATCHES or ignore_case is None
    plan.ask_server.append((plan.wide, served))
    plan.wide = plan.pager.put(plan.wide, guard.parameter, ABSENT)
    identity, sent = plan.pager.listing.identity, plan.sent(guard)
    words = [
        word for item in (sent if isinstance(sent, list) else [sent]) for word in re.findall(r"[^\W_]+", text(item))
    ]

    def is_akin(row: Json) -> bool:
        held = str(list(each(row, detail["field"]))).casefold()
        return not words or generous(row) or any(word.casefold() in held for word in words)

    def matched(rows: Rows) -> Rows:
        # A row that the server finds by no likeness of this field was found by another.
        if served & {identity(row) for row in rows} - {identity(row) for row in rows if is_akin(row)}:
            raise Unfit(guard)
        kept = [row for row in rows if strict(row) or (has_room and identity(row) in served and generous(row))]
        theirs = [row for row in rows if identity(row) in served]
        others = [name for name, value in dotted.leaves(theirs[0]) if value == sent] if theirs else []
        if (
            kept != theirs
            and detail["field"] not in others
            and any(theirs == [row for row in rows if dotted.get(row, n) == sent] for n in others)
        ):
            raise Unfit(guard)  # another field explains just what was served
        return kept

    plan.keep(guard, detail["field"], matched)


def _bound(plan: Plan, guard: Guard, widen: bool = True) -> None:
    sent, name, side = plan.sent(guard), guard.detail.get("field"), guard.detail.get("side")
    if sent is ABSENT:
        return
    edge = rank(sent)
    if not name or side not in ("lower", "upper") or edge[0] == 2:
        plan.cannot(guard)
        return
    inclusive = guard.detail.get("inclusive") is not False
    if widen:
        plan.wide = plan.pager.put(plan.wide, guard.parameter, _wider(sent, side, guard.detail.get("factor")))
        plan.widened.append(guard.parameter or "")
    by_day = bool(DATE.fullmatch(text(sent)))

    def within(row: Json, edge: tuple[int, Json] = edge) -> bool:
        value = dotted.get(row, name)
        if value in (None, ABSENT):
            return False
        at = rank(value[:10] if by_day and moment(value) else value)
        if at[0] != edge[0]:
            raise plan.call.refuse(
                guard, f"{named(guard.parameter)} cannot be compared with {named(name)}. Leave it out."
            )
        return inclusive if at == edge else (at > edge) == (side == "lower")

    def bounded(rows: Rows) -> Rows:
        # A server that only misplaces the edge serves no row far beyond it. If it does, it bounds another field.
        far = _wider(_wider(sent, side, None), side, None) if widen and not guard.detail.get("factor") else ABSENT
        if far is not ABSENT and plan.pager.get(plan.wide, guard.parameter) is not ABSENT:
            valued = [row for row in rows if dotted.get(row, name) not in (None, ABSENT)]
            if not all(within(row, rank(far)) for row in valued):
                raise Unfit(guard)
        return list(filter(within, rows))

    plan.keep(guard, name, bounded)


def _wider(sent: Json, side: str, factor: Json) -> Json:
    """A bound that takes in the right rows whether or not the server still has its fault."""
    sign = -1 if side == "lower" else 1
    if (amount := number(sent)) is not None:
        edges = (amount, amount * (number(factor) or Decimal(1)))
        wide = (min(edges) if side == "lower" else max(edges)) + sign
        return int(wide) if wide == int(wide) or amount == int(amount) else float(wide)
    instant = moment(sent)
    if instant is None:
        return ABSENT
    try:
        day = (instant + timedelta(days=sign)).date().isoformat()
    except OverflowError:
        return ABSENT
    return day + str(sent)[10:]  # a day wider, and otherwise spelt as the caller spelt it


def impossible(plan: Plan, guard: Guard) -> Json:
    """A value of the guard's filter that no row should pass, or ABSENT."""
    sent, side = plan.sent(guard), guard.detail.get("side")
    if text(sent).lower() in ("true", "false") or guard.detail.get("partial") or isinstance(sent, list | dict):
        return ABSENT  # a server may ignore just these
    if side not in ("lower", "upper"):
        return _FAR if number(sent) is not None else "zq-no-such-value"
    if number(sent) is not None:
        return _FAR if side == "lower" else -_FAR
    return ("2999-01-01" if side == "lower" else "1971-01-01") + str(sent)[10:] if moment(sent) else ABSENT


def _order(plan: Plan, guard: Guard) -> None:
    pager, detail = plan.pager, guard.detail
    sorts, chooser, turner = detail.get("sorts"), detail.get("sort") or guard.parameter, detail.get("direction")
    is_asked = plan.sent(guard) is not ABSENT
    if not isinstance(sorts, dict):
        if is_asked or guard.parameter is None:
            plan.cannot(guard)
        return

    def value(name: str | None) -> str:
        sent = pager.get(plan.request, name)
        sent = pager.route.defaults.get(name or "", "") if sent is ABSENT else sent
        return text(sent[0] if isinstance(sent, list) and len(sent) == 1 else sent)

    order = sorts.get(value(chooser))
    others = [n for n in pager.inputs(plan.request) if n not in (chooser, turner) and _ABOUT_ORDER.search(n)]
    if others:  # the caller chose the order, or its direction, by a parameter that was not tested
        if order and guard.parameter:
            plan.cannot(guard)
    elif isinstance(order, dict) and order.get("field"):
        descending = order.get("descending")
        plan.sort = order["field"], (detail.get("ways") or {}).get(value(turner)) if descending is None else descending
        plan.reasons.append((guard, f"the whole listing was put in order of {named(order['field'])} here"))
    elif is_asked and (guard.kind == "parameter_ignored" or guard.parameter == turner):
        plan.cannot(guard)


def _unstable(plan: Plan, guard: Guard) -> None:
    plan.rewalk = guard
    plan.reasons.append((guard, "the server's paging is unreliable, so the whole listing was walked and paged here"))


def _count(plan: Plan, guard: Guard) -> None:
    listing = plan.pager.listing
    if guard.detail.get("role") != "pages" and (guard.detail.get("place") or listing.total or listing.has_more):
        plan.reasons.append((guard, f"{named(guard.parameter or 'the count')} was worked out from the rows themselves"))
    else:
        plan.cannot(guard)


def _deleted(plan: Plan, guard: Guard) -> None:
    if asks_for_deleted(plan.call, guard, list(plan.pager.inputs(plan.request))):
        return
    if guard.detail.get("when") and plan.pager.get(plan.request, guard.detail["when"]) is ABSENT:
        return
    if guard.detail.get("marker") or has_deleted(plan.call, guard):
        plan.deleted.append(guard)
        plan.reasons.append((guard, "deleted rows were left out"))


PLANNERS: dict[str, Callable[[Plan, Guard], None]] = {
    "parameter_ignored": _ignored,
    "bound_differs": _bound,
    "match_differs": _match,
    "order_differs": _order,
    "pagination_unstable": _unstable,
    "count_differs": _count,
    "delete_incomplete": _deleted,
}

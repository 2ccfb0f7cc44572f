"""A cursor stops working sooner than documented, or after an unstated time."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from skeptic.beliefs.life import ROUND
from skeptic.contract.docs import Docs
from skeptic.contract.stated import pages as stated
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.sample import listings, view_of
from skeptic.kinds.cursor_expires import CURSOR_EXPIRES
from skeptic.ledger.exchange import Call, Exchange
from skeptic.rig import walks
from skeptic.rig.rows import Rows
from skeptic.rig.session import Caller, Inconclusive, answered
from skeptic.rig.walks import Walk

_Seen = TypeVar("_Seen")

AGES = (0.75, 1.25, 1.75, 2.25, 3.25, 4.25, 5.5)
_FEW_AGES = (1.25, 3.25, 5.5)
_OLD = 30  # seconds; a younger cursor tells no more than those that are aged within a run


def has_failed(used: Exchange, fresh: Walk) -> bool:
    """Refused, or answered with nothing, or with the first page again."""
    if not answered(used).ok:
        return used.status in (400, 404, 409, 410, 412, 422) or used.failure_inside
    page = Walk(fresh.listing, [used])
    return not page.rows or page.ids == fresh.ids


def _onward(docs: Docs, first: Walk) -> Call | None:
    return walks.next_call(docs, first) if first.listing.paging in ("cursor", "link") else None


def _is_within_lifetime(check: Check, age: float) -> bool:
    return check.promise != "expires" or age < 0.9 * check.value


def _ages(probe: Probe) -> list[float]:
    """Once a lifetime lies between two neighbours, those two; and the last, in case it has grown."""
    session = probe.session
    ages = list(_FEW_AGES if session.paced or session.gate.remaining_calls is not None else AGES)
    known = probe.earlier[-1].value if probe.earlier else ages[-1]
    below, above = [age for age in ages if age <= known][-1:], [age for age in ages if age > known][:1]
    if probe.is_canary:
        return below + above
    if above and abs(known - sum(below + above) / 2) <= 0.3:
        return sorted({*below, *above, ages[-1]})
    return ages


class _Cursor(Experiment[_Seen]):
    seeks = "cursor_expires"
    template = "timing"

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            if listing.paging in ("cursor", "link") or (listing.paging == "none" and listing.size):
                promise = stated.cursor_lifetime(docs, operation, listing.position)
                claim = f"A cursor lasts {promise.value:g} s." if promise else "No lifetime is stated for a cursor."
                yield self.check(operation, listing.position, claim, promise or "cursor_lasts")


@dataclass(frozen=True)
class Aged:
    cursor_is_given: bool
    young_cursor_works: bool | None = None
    old_cursor_works: bool | None = None
    new_cursor_works: bool | None = None
    age_is_within_any_stated_lifetime: bool | None = None
    worked: float = 0  # the greatest age at which one worked
    age: float = 0  # of the last that was used


_WORKED = {"cursor_is_given": True, "young_cursor_works": True}
_AGED = _WORKED | {"old_cursor_works": False, "new_cursor_works": True}


class CursorAge(_Cursor[Aged]):
    name = "cursor_age"
    phase = "wait"
    calls = 8
    rivals: ClassVar = {
        "docs": predicts(
            "each cursor still leads to the next page when it is used", **_WORKED, old_cursor_works=True
        ).otherwise(**_AGED, age_is_within_any_stated_lifetime=False),
        "cursor_expires": predicts(
            "a cursor fails once it is old, while a young one worked and a new one works",
            **_AGED,
            age_is_within_any_stated_lifetime=True,
        ),
        "never_works": predicts(
            "a cursor does not work even when new", cursor_is_given=True, young_cursor_works=False
        ).otherwise(**_WORKED, old_cursor_works=False, new_cursor_works=False),
        "few_rows": predicts("no cursor was given out", cursor_is_given=False),
    }

    async def run(self, probe: Probe) -> None:
        view = await view_of(probe, to_walk=False)  # rows are still being written, so no style could be tried
        small = {probe.listing.size: 2} if probe.listing.size else {}

        async def follow(first: Walk, label: str) -> Exchange:
            if (call := _onward(probe.docs, first)) is None:
                raise Inconclusive("no cursor was given out", "few_rows")
            return await probe.call(label, call)

        # One cursor for each age, in case using a cursor renews it or uses it up.
        ages, issued = _ages(probe), []
        for place in range(len(ages)):
            issued.append(await walks.page(probe, view, f"first {place}", small))
            if _onward(probe.docs, issued[0]) is None:
                return
        sound = None  # the rows that a working cursor led to
        for place, first in enumerate(issued):
            await probe.sleep_until(first.exchanges[0].ended + ages[place])
            used = await follow(first, f"used {place}")
            if (ids := Walk(first.listing, [used]).ids) == sound:
                continue
            fresh, sound = await walks.page(probe, view, f"fresh {place}", small), ids
            if has_failed(used, fresh):
                await follow(fresh, "new")
                return

    def observe(self, history: History) -> Aged:
        history.walk("first 0")
        if not history.rounds("used"):
            return Aged(cursor_is_given=False)
        ages = [history[f"used {n}"].started - history[f"first {n}"].ended for n in range(len(history.rounds("used")))]
        used, fresh = history[f"used {len(ages) - 1}"], history.walk(history.rounds("fresh")[-1])
        works = not has_failed(used, fresh)
        is_new_good = None if works else not has_failed(history["new"], fresh)
        return Aged(
            cursor_is_given=True,
            young_cursor_works=bool(works or is_new_good or ages[:-1]),
            old_cursor_works=works,
            new_cursor_works=is_new_good,
            age_is_within_any_stated_lifetime=_is_within_lifetime(history.check, ages[-1]),
            worked=max(ages if works else ages[:-1], default=0),
            age=ages[-1],
        )

    def extent(self, history: History, seen: Aged) -> str:
        return f"for {seen.worked:.0f} s"

    def faults(self, history: History, seen: Aged, kind: str) -> Iterator[Fault]:
        used, lifetime = history[history.rounds("used")[-1]], round(seen.worked + seen.age) / 2
        outcome = "gives a wrong page with no error" if used.ok else f"gets {used.status}"
        observed = f"A cursor more than about {lifetime:g} s old {outcome}."
        yield history.saw(
            CURSOR_EXPIRES,
            observed,
            lifetime,
            tolerance=0.35,
            detail=CURSOR_EXPIRES.detail(status=used.status, works_for=round(seen.worked, 1)),
        )


@dataclass(frozen=True)
class Kept:
    kept_cursor_works: bool
    age_reaches_any_that_failed: bool
    age_is_within_any_stated_lifetime: bool
    kept_cursor_is_refused: bool  # an empty page, or today's first, can come of other rows coming and going
    new_cursor_works: bool | None
    its_rows_are_still_listed: bool | None
    age: float


_FAILED = {"kept_cursor_works": False, "new_cursor_works": True}
_REFUSED = _FAILED | {"kept_cursor_is_refused": True}
_LAPSED = _REFUSED | {"its_rows_are_still_listed": True}


class KeptCursor(_Cursor[Kept]):
    """Tests a lifetime of hours without waiting, by using a cursor that the last sitting was given."""

    name = "kept_cursor"
    phase = "read"
    calls = 3
    auxiliary = True
    rivals: ClassVar = {
        "docs": predicts(
            "the kept cursor still leads to a further page", kept_cursor_works=True, age_reaches_any_that_failed=True
        ).otherwise(**_LAPSED, age_is_within_any_stated_lifetime=False),
        "cursor_expires": predicts(
            "it fails, while its rows are still listed and a new cursor works",
            **_LAPSED,
            age_is_within_any_stated_lifetime=True,
        ),
        "rows_changed": predicts(
            "the rows have changed since the cursor was given out", **_FAILED, kept_cursor_is_refused=False
        ).otherwise(**_REFUSED, its_rows_are_still_listed=False),
        "never_works": predicts("a new cursor fails too", kept_cursor_works=False, new_cursor_works=False),
        "too_young": predicts(
            "this cursor is younger than those that failed", kept_cursor_works=True, age_reaches_any_that_failed=False
        ),
    }

    async def keep(self, rows: Rows, check: Check) -> None:
        listing, session = rows.docs.model.listings[check.operation], rows.session
        if listing.paging not in ("cursor", "link") or "{" in check.operation:
            return
        caller, view, kept = Caller(session), rows.finder.view(check.operation, {}), []
        # One for each reading of a round, in case a cursor can be used only once.
        for _ in range(ROUND):
            first = await walks.page(caller, view, "kept", {listing.size: 2} if listing.size else {})
            if (call := walks.next_call(rows.docs, first)) is None:
                return
            parts = {name: part for name, part in vars(call).items() if part is not ABSENT}
            kept.append({"call": parts, "issued": first.exchanges[0].ended, "ids": first.ids})
        session.ledger.append("kept", {"operation": check.operation, "cursors": kept})

    async def run(self, probe: Probe) -> None:
        async def recall() -> list[Json]:
            records = [r for r in probe.session.ledger.records("kept") if r.data["operation"] == probe.check.operation]
            return list(records[-1].data["cursors"]) if records else []

        cursors = await probe.session.once(("kept", probe.check.operation), recall)
        if not cursors or time.time() - cursors[-1]["issued"] < _OLD:
            raise Inconclusive("no old cursor is at hand; a later `skeptic check` uses one that is kept now")
        kept, view = cursors.pop(), await view_of(probe)
        failed_at = min((fault.detail["age"] for fault in probe.earlier), default=0)
        probe.note(issued=kept["issued"], ids=kept["ids"], failed_at=failed_at)
        used = await probe.call("used", Call(**kept["call"]))
        small = {probe.listing.size: 2} if probe.listing.size else {}
        fresh = await walks.walk(probe, view, "fresh", small, pages=1, is_own=True)
        if has_failed(used, fresh) and (call := walks.next_call(probe.docs, fresh)):
            await probe.call("new", call)
            await walks.walk(probe, view, "rows", until=lambda so_far: set(kept["ids"]) < set(so_far.ids))

    def observe(self, history: History) -> Kept:
        used, fresh, notes = history["used"], history.walk("fresh"), history.notes
        age, works = used.started - notes["issued"], not has_failed(used, fresh)
        is_new_good = None if works else not has_failed(history["new"], fresh)
        return Kept(
            kept_cursor_works=works,
            age_reaches_any_that_failed=age >= 0.9 * notes["failed_at"],
            age_is_within_any_stated_lifetime=_is_within_lifetime(history.check, age),
            kept_cursor_is_refused=not used.ok,
            new_cursor_works=is_new_good,
            its_rows_are_still_listed=set(notes["ids"]) <= set(history.walk("rows").ids) if is_new_good else None,
            age=age,
        )

    def extent(self, history: History, seen: Kept) -> str:
        return f"for {seen.age:,.0f} s" if seen.kept_cursor_works else "it failed only after its stated lifetime"

    def faults(self, history: History, seen: Kept, kind: str) -> Iterator[Fault]:
        status = history["used"].status
        yield history.saw(
            CURSOR_EXPIRES,
            f"A cursor kept from an earlier run gets {status}.",
            detail=CURSOR_EXPIRES.detail(status=status, age=round(seen.age)),
        )

"""A cursor stops working sooner than documented, or after an unstated time."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from typing import ClassVar

from skeptic.beliefs.life import ROUND
from skeptic.contract.docs import Docs
from skeptic.core.dotted import ABSENT, Json
from skeptic.english.mentions import mentions
from skeptic.english.promises import prose
from skeptic.english.text import durations, plain
from skeptic.experiments.checks import Check, Experiment, History, Phase, Probe, Verdict, holds
from skeptic.experiments.listings.sample import listings, view_of
from skeptic.ledger.exchange import Call, Exchange
from skeptic.rig import walks
from skeptic.rig.rows import Rows
from skeptic.rig.session import Caller, Inconclusive, answered
from skeptic.rig.walks import Walk

AGES = (0.75, 1.25, 1.75, 2.25, 3.25, 4.25, 5.5)
_OLD = 30  # seconds; a younger cursor tells no more than those that are aged within a run
_LONG = re.compile(r"(?i)(?<!up to )(?<!at most )(?<!within )\b(\d+|an?|one) (minute|hour|day|week)s?\b")
_OTHER_TIMES = re.compile(r"(?i)\b(calls|requests|times|429|rate|appear|show|lag|behind|trail)\b")
_ABOUT_CURSORS = re.compile(r"(?i)cursor|page token|next (page|link)|continuation|marker|\blinks?\b")


def has_failed(used: Exchange, fresh: Walk) -> bool:
    """Refused, or answered with nothing, or with the first page again."""
    if not answered(used).ok:
        return used.status in (400, 404, 409, 410, 412, 422) or used.failure_inside
    page = Walk(fresh.listing, [used])
    return not page.rows or page.ids == fresh.ids


class CursorAge(Experiment[object]):
    name = "cursor_age"
    seeks = "cursor_expires"
    template = "timing"
    phase: ClassVar[Phase] = "wait"
    calls = 22
    rivals: ClassVar = {
        "docs": "each cursor still leads to the next page when it is used",
        "cursor_expires": "a cursor fails once it is old, while a young one worked and a new one works",
        "never_works": "a cursor fails at once",
        "few_rows": "there is no second page, so no cursor is given out",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            if listing.paging in ("cursor", "link") or (listing.paging == "none" and listing.size):
                stated = [docs.promise(operation, name, "expires") for name in (listing.position, None)]
                stated += docs.promises.general("expires")
                promise = next(
                    (each for each in stated if each and (each.parameter or _ABOUT_CURSORS.search(each.quote))), None
                )
                claim = f"A cursor lasts {promise.value:g} s." if promise else "No lifetime is stated for a cursor."
                yield self.check(operation, listing.position, claim, promise or "cursor_lasts")

    async def run(self, probe: Probe) -> None:
        view = await view_of(probe, to_walk=False)  # rows are still being written, so no style could be tried
        small = {probe.listing.size: 2} if probe.listing.size else {}

        async def follow(first: Walk, label: str) -> Exchange:
            call = walks.next_call(probe.docs, first)
            if call is None or first.listing.paging not in ("cursor", "link"):
                raise Inconclusive("no cursor was given out", "few_rows")
            return await probe.call(label, call)

        # One cursor for each age, in case using a cursor renews it or uses it up.
        await follow(await walks.page(probe, view, "young first", small), "young")
        ages = AGES[:: 3 if probe.session.paced else 1]
        if probe.is_canary:
            known = probe.earlier[-1].value if probe.earlier else ages[-1]
            ages = (*[age for age in ages if age <= known][-1:], *[age for age in ages if age > known][:1])
        issued = [await walks.page(probe, view, f"first {place}", small) for place in range(len(ages))]
        for place, first in enumerate(issued):
            await probe.sleep_until(first.exchanges[0].ended + ages[place])
            used = await follow(first, f"used {place}")
            fresh = await walks.page(probe, view, f"fresh {place}", small)
            if has_failed(used, fresh):
                await follow(fresh, "new")
                return

    def judge(self, history: History) -> Verdict:
        if has_failed(history["young"], history.walk("young first")):
            raise Inconclusive("a cursor did not work even when new", "never_works")
        ages = [history[f"used {n}"].started - history[f"first {n}"].ended for n in range(len(history.rounds("used")))]
        used, fresh = history[f"used {len(ages) - 1}"], history.walk(f"fresh {len(ages) - 1}")
        if not has_failed(used, fresh):
            return holds(f"for {ages[-1]:.0f} s")
        if has_failed(history["new"], fresh):
            raise Inconclusive("a new cursor failed too", "never_works")
        worked = ages[-2] if len(ages) > 1 else 0
        return expired(history, used, worked, ages[-1])


class KeptCursor(CursorAge):
    """Tests a lifetime of hours without waiting, by using a cursor that the last sitting was given."""

    name = "kept_cursor"
    seeks = "cursor_expires"
    phase = "read"
    calls = 3
    auxiliary = True
    rivals: ClassVar = {
        "docs": "the kept cursor still leads to a further page",
        "cursor_expires": "it fails, while its rows are still listed and a new cursor works",
        "rows_changed": "a row that it was given out with is gone",
        "never_works": "a new cursor fails too",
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
        fresh = await walks.page(probe, view, "fresh", {probe.listing.size: 2} if probe.listing.size else {})
        if has_failed(used, fresh) and (call := walks.next_call(probe.docs, fresh)):
            await probe.call("new", call)
            await walks.walk(probe, view, "rows", until=lambda so_far: set(kept["ids"]) < set(so_far.ids))

    def judge(self, history: History) -> Verdict:
        used, fresh, notes = history["used"], history.walk("fresh"), history.notes
        age = used.started - notes["issued"]
        if not has_failed(used, fresh):
            if age < 0.9 * notes["failed_at"]:
                raise Inconclusive("this cursor is younger than those that failed")
            return holds(f"for {age:,.0f} s")
        if has_failed(history["new"], fresh):
            raise Inconclusive("a new cursor failed too", "never_works")
        # A page that is merely empty or the same as today's first can come of other rows coming and going.
        if used.ok or not set(notes["ids"]) <= set(history.walk("rows").ids):
            raise Inconclusive("the rows have changed since the cursor was given out", "rows_changed")
        verdict = expired(history, used, 0, age)
        observed = f"A cursor kept from an earlier run gets {used.status}."
        detail = {"status": used.status, "age": round(age)}
        return history.differs("cursor_expires", observed, detail=detail) if verdict.faults else verdict


def expired(history: History, used: Exchange, worked: float, failed: float) -> Verdict:
    check = history.check
    wider = prose.sentences("\n\n".join((history.text, history.general, history.docs.refusals(check.operation))))
    gone = history.docs.operations[check.operation].responses.get("410")
    told = [history.about, *filter(_ABOUT_CURSORS.search, wider), gone.description if gone else ""]
    if check.promise == "expires" and failed >= 0.9 * check.value:
        return holds(f"for {worked:.0f} s")
    # In whatever words, a time that fits what was measured is this one.
    timed = " ".join(each for each in (*told, *wider) if not _OTHER_TIMES.search(each))
    times = durations(timed)
    if check.promise != "expires" and any(max(worked - 0.5, 1.01) <= each <= failed + 0.5 < 60 for each in times):
        return holds("cursors expire, as the docs describe")
    sentence = mentions("\n\n".join(told), "expiry") if check.promise != "expires" else None
    # A sentence that speaks of minutes or more does not own up to a lifetime of seconds.
    if sentence and not (failed < 30 and _LONG.search(plain(sentence)) and "second" not in sentence):
        return holds("cursors expire, as the docs describe")
    lifetime = round(worked + failed) / 2
    outcome = "gives a wrong page with no error" if used.ok else f"gets {used.status}"
    detail = {"status": used.status, "works_for": round(worked, 1)}
    observed = f"A cursor more than about {lifetime:g} s old {outcome}."
    return history.differs("cursor_expires", observed, lifetime, tolerance=0.35, detail=detail)

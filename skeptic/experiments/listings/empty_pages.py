"""A total is wrong on a page with no rows: one past the end, or one of a filter that nothing matches."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.stated import queries
from skeptic.core.listing import read_place
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.calls.queries import Glance
from skeptic.experiments.checks import Check, Fault, History, Probe
from skeptic.experiments.listings.counts import Total
from skeptic.experiments.listings.odd_text import text_filters
from skeptic.experiments.listings.sample import view_of
from skeptic.kinds.count_differs import COUNT_DIFFERS
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive
from skeptic.rig.walks import Walk

_NOWHERE = "zqxjkvwpzq"
_FILTERS = 2  # for each listing
_DEEPEST = 5000  # rows; a deeper offset is dear to a server


def _total(check: Check, walked: Walk) -> int | None:
    reply = walked.read().served[0]
    total = read_place(check.setup["place"], reply.body, reply.headers)
    return int(total) if str(total).isdecimal() else None


def _totals(docs: Docs) -> Iterator[Check]:
    return (check for check in Total().plan(docs) if not check.variant)


def _miscount(history: History, observed: str, miscount: str) -> Fault:
    detail = COUNT_DIFFERS.detail(place=history.check.setup["place"], role="total", miscount=miscount)
    if miscount != "more":
        detail["own_cause"] = True
    return history.saw(COUNT_DIFFERS, observed, detail=detail)


@dataclass(frozen=True)
class Seen:
    empty_page_has_a_total: bool
    total_is_right: bool | None = None
    second_look_agrees: bool | None = None
    total_counts_all_pages: bool | None = None


_WRONG = {"empty_page_has_a_total": True, "total_is_right": False}
_RIVALS = {
    "docs": predicts("the empty page has the right total", empty_page_has_a_total=True, total_is_right=True),
    "count_differs": predicts("it has another total, twice", **_WRONG, second_look_agrees=True),
    "changed_meanwhile": predicts("the total changed during the reading", **_WRONG, second_look_agrees=False),
    "not_reported": predicts("no empty page with a total was served", empty_page_has_a_total=False),
}


class TotalPastTheEnd(Glance[Seen]):
    """A server that reads its total from the rows of the page has none to read it from there."""

    name = "total_past_the_end"
    seeks = "count_differs"
    transient = ("changed_meanwhile",)
    rivals: ClassVar = _RIVALS | {
        "count_differs": predicts(
            "it has another total, twice, while the first and the last page agree",
            **_WRONG,
            second_look_agrees=True,
            total_counts_all_pages=True,
        ),
        "counts_a_part": predicts(
            "the total may count only the page, or be given only on the first",
            **_WRONG,
            second_look_agrees=True,
            total_counts_all_pages=False,
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for check in _totals(docs):
            listing = docs.model.listings[check.operation]
            if listing.paging in ("page", "offset") and check.setup["counts"] != "rest":
                yield replace(check, experiment=self.name)

    async def run(self, probe: Probe) -> None:
        view, listing = await view_of(probe), probe.listing
        if listing.paging not in ("page", "offset") or not (listing.size and listing.position):
            raise Inconclusive("it was not seen to page by number")
        size = max(1, probe.docs.promised(view.operation, listing.size, "minimum") or 0)
        view = replace(view, size=size)
        total = _total(probe.check, await walks.page(probe, view, "first"))
        if not total or total > _DEEPEST:
            raise Inconclusive(f"it needs a total from 1 to {_DEEPEST}")
        start = int(listing.paging == "page") if listing.first is None else listing.first
        step = 1 if listing.paging == "page" else size
        last = start + (total - 1) // size * step
        beyond = {listing.position: last + 2 * step}
        empty = await walks.page(probe, view, "beyond", beyond)
        if empty.pages == [[]] and _total(probe.check, empty) not in (total, None):
            await walks.page(probe, view, "last", {listing.position: last})
            await walks.page(probe, view, "beyond again", beyond)
            await walks.page(probe, view, "first again")

    def observe(self, history: History) -> Seen:
        def total(label: str) -> int | None:
            return _total(history.check, history.walk(label))

        if not history["beyond"].ok or history.walk("beyond").rows or total("beyond") is None:
            return Seen(False)
        if total("beyond") == total("first"):
            return Seen(True, True)
        agrees = all(total(each) == total(f"{each} again") for each in ("first", "beyond"))
        is_of_all = history.check.setup["counts"] == "all" or total("first") != len(history.walk("first").rows)
        return Seen(True, False, agrees, is_of_all and total("last") == total("first"))

    def extent(self, history: History, seen: Seen) -> str:
        return "on a page past the last"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        shown = "another number" if _total(history.check, history.walk("beyond")) else "0"
        yield _miscount(history, f"On a page past the last, the total is {shown}.", "drifts")


class TotalOfNothing(Glance[Seen]):
    """It needs no rows that differ, and reaches searches as well as filters."""

    name = "total_of_nothing"
    seeks = "count_differs"
    calls = 1
    transient = ("changed_meanwhile",)
    rivals: ClassVar = _RIVALS

    def plan(self, docs: Docs) -> Iterator[Check]:
        filters = [(key, each) for key, each in text_filters(docs) if not queries.excludes(each)]
        for check in _totals(docs):
            for name in [each.name for key, each in filters if key == check.operation][:_FILTERS]:
                yield replace(check, experiment=self.name, variant=name)

    async def run(self, probe: Probe) -> None:
        view, nothing = await view_of(probe), {probe.check.variant: _NOWHERE}
        empty = await walks.page(probe, view, "nothing", nothing)
        if empty.pages == [[]] and _total(probe.check, empty):
            await walks.page(probe, view, "unfiltered")
            await walks.page(probe, view, "nothing again", nothing)

    def observe(self, history: History) -> Seen:
        empty = history.walk("nothing")
        total = _total(history.check, empty)
        if empty.rows or total is None:
            return Seen(False)
        if total == 0:
            return Seen(True, True)
        again = history.walk("nothing again")
        return Seen(True, False, not again.rows and _total(history.check, again) == total)

    def extent(self, history: History, seen: Seen) -> str:
        return f"when nothing matches {ticked(history.check.variant)}"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        if len({_total(history.check, history.walk(label)) for label in ("nothing", "unfiltered")}) == 1:
            yield _miscount(history, f"The total disregards {ticked(history.check.variant)}.", "unfiltered")
        else:
            yield _miscount(history, "The total is more than the rows that can be listed.", "more")

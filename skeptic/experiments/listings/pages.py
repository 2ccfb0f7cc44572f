"""Walking the pages of unchanged data skips or repeats rows, ends early, or loses its filter."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar
from urllib.parse import unquote

from skeptic.contract.docs import Docs
from skeptic.contract.operations import Parameter
from skeptic.contract.stated import pages as stated
from skeptic.core.dotted import Json
from skeptic.core.listing import read_place
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.sample import (
    Sample,
    listings,
    narrowing,
    resembles,
    sample,
    searching,
    sent_as,
    told_apart,
    with_role,
)
from skeptic.kinds.pagination_unstable import PAGINATION_UNSTABLE
from skeptic.kinds.parameter_ignored import PARAMETER_IGNORED
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive
from skeptic.rig.walks import Walk

_Filter = tuple[Parameter, str, Json]
_PAGES = 5
_WORDS = {
    "repeats": "A walk over unchanged rows shows some of them twice.",
    "skips": "A walk over unchanged rows misses some of them.",
    "ends_early": "A walk over unchanged rows ends before the last of them.",
}


def _has_strangers(reference: Walk, walked: Walk) -> bool:
    """Whether a walk shows a row that the large page should have had."""
    known = set(reference.ids)
    last_known = max((place for place, each in enumerate(walked.ids) if each in known), default=0)
    return bool(set(walked.ids if reference.complete else walked.ids[:last_known]) - known)


def _is_reshuffled(history: History, *labels: str) -> bool:
    """Whether each look has the very same rows in another order. A writer would have changed one of them."""
    is_asked_for = any(word in history.check.variant.lower() for word in ("rand", "shuffl"))
    if is_asked_for or not all(map(history.all, labels)):
        return False
    looks = [history.walk(label) for label in labels]
    return all(
        one.ids != other.ids and sorted(map(repr, one.rows)) == sorted(map(repr, other.rows))
        for one, other in itertools.pairwise(looks)
    )


def _flaw(reference: Walk, walked: Walk) -> str | None:
    """What is wrong with a walk in small pages, beside one large page of the same rows."""
    known, seen = set(reference.ids), set(walked.ids)
    if len(seen) < len(walked.ids) or (walked.echoed and walked.pages[-1]):
        return "repeats"
    reached = max((place for place, each in enumerate(reference.ids) if each in seen), default=0)
    if set(reference.ids[:reached]) - seen:
        # In a window with ties, a missing row may simply come later.
        return "skips" if walked.complete or len(walked.ids) >= len(reference.ids) else None
    return "ends_early" if known - seen and (walked.complete or _is_cut_off(walked)) else None


def _is_cut_off(walked: Walk) -> bool:
    """Whether a page was refused. Until a cursor has been taken once, we may be sending it wrongly."""
    is_ours = walked.listing.paging in ("cursor", "last_id") and len(walked.pages) < 2
    return bool(walked.pages and walked.refusal and walked.refusal.rejected) and not is_ours


def _deep_flaw(deep: Walk) -> str | None:
    """What is wrong with a walk that has no larger page to be held against."""
    if len(set(deep.ids)) < len(deep.ids):
        return "repeats"
    if not _is_cut_off(deep):
        return None
    served = deep.served[-1]
    total = read_place(deep.listing.total, served.body, served.headers)
    promises_more = read_place(deep.listing.has_more, served.body, served.headers) is True
    return "ends_early" if promises_more or (str(total).isdigit() and int(total) > len(deep.rows)) else None


@dataclass(frozen=True)
class Walked:
    rows_stay_the_same: bool
    every_page_is_the_first: bool | None = None
    walk_shows_each_row_once: bool | None = None
    second_walk_is_sound: bool | None = None
    far_page_is_refused: bool | None = None
    depth_has_stated_maximum: bool | None = None
    second_page_is_served: bool | None = None
    flaw: str = "ends_early"
    reshuffles: bool = False
    reached: int | None = None  # how many rows the flawed walk showed
    largest: int | None = None  # how many one large page holds


def _sound(walked: Walk) -> Walked:
    return Walked(
        rows_stay_the_same=True,
        every_page_is_the_first=False,
        walk_shows_each_row_once=True,
        far_page_is_refused=False,
        second_page_is_served=len(walked.pages) > 1,
    )


_MOVES = {"rows_stay_the_same": True, "every_page_is_the_first": False}
_SOUND = _MOVES | {"walk_shows_each_row_once": True}
_FLAWED = _MOVES | {"walk_shows_each_row_once": False}


class SmallPages(Experiment[Walked]):
    name = "small_pages"
    seeks = "pagination_unstable"
    template = "ordering"
    phase = "read"
    calls = 8
    transient = ("changed_meanwhile",)
    rivals: ClassVar = {
        "docs": predicts(
            "small pages show each row of one large page once",
            **_SOUND,
            far_page_is_refused=False,
            second_page_is_served=True,
        ).otherwise(**_SOUND, far_page_is_refused=True, depth_has_stated_maximum=True),
        "pagination_unstable": predicts(
            "two walks both miss or repeat rows, while the large page stays the same",
            **_FLAWED,
            second_walk_is_sound=False,
        ).otherwise(**_SOUND, far_page_is_refused=True, depth_has_stated_maximum=False),
        "parameter_ignored": predicts("every page is the first", rows_stay_the_same=True, every_page_is_the_first=True),
        "changed_meanwhile": predicts("the listing changed during the reading", rows_stay_the_same=False).otherwise(
            **_FLAWED, second_walk_is_sound=True
        ),
        "one_page": predicts(
            "no second page could be asked for", **_SOUND, far_page_is_refused=False, second_page_is_served=False
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            if listing.size or listing.position:
                claim = "A full walk shows each row once."
                yield self.check(operation, listing.position, claim, "complete_walk", inputs={})
                # Ties in a sort key are where walks most often go wrong.
                for sort in with_role(docs, operation, "sort")[:1]:
                    for value in stated.sort_values(docs, operation, sort)[:3]:
                        inputs = {sort.name: sent_as(sort, value)}
                        yield self.check(operation, listing.position, claim, "complete_walk", str(value), inputs=inputs)

    async def run(self, probe: Probe) -> None:
        view = (await sample(probe, at_least=3)).view.narrowed(probe.check.setup["inputs"])
        probe.private, listing = False, probe.listing
        if listing.size is None:
            for label in ("deep", "deep again"):
                await walks.walk(probe, view, label, pages=4)
            return
        reference = (await walks.page(probe, view, "before")).read()
        lowest = probe.docs.promised(view.operation, listing.size, "minimum") or 0
        is_brief = probe.is_canary or probe.session.gate.remaining_calls is not None
        size = max(2, lowest, math.ceil(len(reference.rows) / (3 if is_brief else _PAGES)) | 1)
        for label, control in (("walk", "after"), ("walk again", "last")):
            walked = await walks.walk(
                probe,
                view,
                label,
                {listing.size: size},
                pages=_PAGES + 3,
                until=lambda w: len(w.rows) > len(reference.rows),
            )
            await walks.page(probe, view, control)
            if _has_strangers(reference, walked):
                return
            if not (_flaw(reference, walked) or walked.stuck):
                break
        if (
            listing.paging in ("page", "offset")
            and len(reference.rows) > 12
            and not (probe.check.variant or lowest > 2)
        ):
            # Five pages are not deep, so the last row is also asked for in pages of two.
            last = len(reference.rows) - 1
            place = last // 2 + (1 if listing.first is None else listing.first) if listing.paging == "page" else last
            await walks.page(probe, view, "far", {listing.size: 2, str(listing.position): place})
        if not (reference.complete or probe.check.variant):
            deep = await walks.walk(probe, view, "deep")
            if _deep_flaw(deep):
                await walks.walk(probe, view, "deep again")

    def observe(self, history: History) -> Walked:
        if not history.listing.id:
            raise Inconclusive("rows have no id to tell them apart")
        if not history.all("before"):
            return self._deep(history, history.walk("deep"))
        reference, walked = history.walk("before"), history.walk("walk")
        reshuffles = _is_reshuffled(history, "before", "after", "last")
        if not (reshuffles or reference.ids == history.walk("after").ids) or _has_strangers(reference, walked):
            return Walked(rows_stay_the_same=False)
        if walked.stuck and history.walk("walk again").stuck and len(walked.rows) < len(reference.rows):
            return Walked(rows_stay_the_same=True, every_page_is_the_first=True)
        if flaw := _flaw(told_apart(history, reference), told_apart(history, walked)):
            again = history.walk("walk again")
            return Walked(
                rows_stay_the_same=(reshuffles or reference.ids == history.walk("last").ids)
                and not _has_strangers(reference, again),
                every_page_is_the_first=False,
                walk_shows_each_row_once=False,
                second_walk_is_sound=not _flaw(reference, again),
                flaw=flaw,
                reshuffles=reshuffles,
                reached=len(walked.rows),
                largest=len(reference.rows),
            )
        if history.all("far") and history["far"].rejected:
            maximum = history.docs.promise(history.check.operation, history.check.name, "maximum")
            return replace(
                _sound(walked),
                far_page_is_refused=True,
                depth_has_stated_maximum=bool(maximum),
                largest=len(reference.rows),
            )
        return self._deep(history, walked) if len(walked.pages) > 1 else _sound(walked)

    @staticmethod
    def _deep(history: History, walked: Walk) -> Walked:
        flaw = _deep_flaw(history.walk("deep")) if history.all("deep again") else None
        if not flaw:
            return _sound(walked)
        deep, again = told_apart(history, history.walk("deep")), history.walk("deep again")
        return Walked(
            rows_stay_the_same=deep.ids == again.ids,
            every_page_is_the_first=False,
            walk_shows_each_row_once=False,
            second_walk_is_sound=not _deep_flaw(again),
            flaw=flaw,
            reached=len(deep.rows),
        )

    def extent(self, history: History, seen: Walked) -> str:
        return "the walk ends where the docs say" if seen.far_page_is_refused else "over the first pages"

    def faults(self, history: History, seen: Walked, kind: str) -> Iterator[Fault]:
        if kind == "parameter_ignored":
            yield history.saw(
                PARAMETER_IGNORED, "Every page is the first.", detail=PARAMETER_IGNORED.detail(role="position")
            )
            return
        observed = "A deep page is refused although it has rows." if seen.far_page_is_refused else _WORDS[seen.flaw]
        observed += " The order changes from call to call." * seen.reshuffles
        detail = PAGINATION_UNSTABLE.detail(fault=seen.flaw, largest=seen.largest)
        if seen.flaw == "ends_early" and seen.reached:
            detail["reached"] = seen.reached
        yield history.saw(PAGINATION_UNSTABLE, observed, detail=detail)


@dataclass(frozen=True)
class Filtered:
    second_page_is_served: bool
    every_row_matches: bool
    first_page_matches: bool
    large_page_covers_the_stray_row: bool  # beyond it, the filter may act on another field than we think
    pages: int


_STRAYS = {"second_page_is_served": True, "every_row_matches": False}


class FilteredPages(Experiment[Filtered]):
    name = "filtered_pages"
    seeks = "pagination_unstable"
    template = "ordering"
    phase = "read"
    calls = 5
    rivals: ClassVar = {
        "docs": predicts(
            "every page of a filtered walk holds only matching rows", second_page_is_served=True, every_row_matches=True
        ),
        "pagination_unstable": predicts(
            "the first page does, and a later one holds a row that the filter should drop",
            **_STRAYS,
            first_page_matches=True,
            large_page_covers_the_stray_row=True,
        ),
        "one_page": predicts("no second page could be asked for", second_page_is_served=False),
        "never_filters": predicts(
            "the filter does not work on the first page either", **_STRAYS, first_page_matches=False
        ),
        "other_field": predicts(
            "the filter may act on another field, which only later rows differ in",
            **_STRAYS,
            first_page_matches=True,
            large_page_covers_the_stray_row=False,
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            has_links = listing.paging in ("link", "cursor") or listing.next
            if listing.size and has_links and with_role(docs, operation, "filter", "search"):
                yield self.check(operation, listing.position, "The next page keeps the filter.", "filtered_walk")

    async def run(self, probe: Probe) -> None:
        rows = await sample(probe, at_least=4)
        filters = [*narrowing(probe, rows, at_least=3), *searching(probe, rows, at_least=3)]
        if probe.listing.paging != "cursor" and len(filters) > 1:
            filters = await self._suspect(probe, rows, filters) + filters
        for parameter, field, value in filters:
            probe.seen.clear()
            view = rows.view.narrowed({parameter.name: sent_as(parameter, value)})
            whole = await walks.page(probe, view, "whole")
            if len(whole.rows) > 2 and all(resembles(row, field, value) for row in whole.rows):
                probe.note(field=field, value=value)
                small: dict[str, Json] = {str(probe.listing.size): 2}
                by_link = (
                    bool(probe.listing.next) and "/" in str(whole.onward or "/") and probe.listing.paging != "cursor"
                )
                await walks.walk(probe, view, "walk", small, pages=_PAGES, by_link=by_link)
                return
        raise Inconclusive("no filter keeps three rows and drops another")

    @staticmethod
    async def _suspect(probe: Probe, rows: Sample, filters: list[_Filter]) -> list[_Filter]:
        """A link may keep one filter and lose another. The first that it does not spell out is the one to walk."""
        for parameter, field, value in filters:
            inputs = {parameter.name: sent_as(parameter, value), str(probe.listing.size): 2}
            link = str((await walks.page(probe, rows.view, "link", inputs)).onward or "")
            if link and not any(f"{mark}{parameter.name}" in unquote(link) for mark in "?&"):
                return [(parameter, field, value)]
        return []

    def observe(self, history: History) -> Filtered:
        walked, whole = history.walk("walk"), history.walk("whole")
        matches = [resembles(row, history.notes["field"], history.notes["value"]) for row in walked.rows]
        return Filtered(
            second_page_is_served=len(walked.pages) > 1,
            every_row_matches=all(matches),
            first_page_matches=all(matches[: len(walked.pages[0])]),
            large_page_covers_the_stray_row=whole.complete or not all(matches[: len(whole.rows)]),
            pages=len(walked.pages),
        )

    def extent(self, history: History, seen: Filtered) -> str:
        return f"over {seen.pages} pages"

    def faults(self, history: History, seen: Filtered, kind: str) -> Iterator[Fault]:
        yield history.saw(
            PAGINATION_UNSTABLE, "Later pages lose the filter.", detail=PAGINATION_UNSTABLE.detail(fault="loses_filter")
        )

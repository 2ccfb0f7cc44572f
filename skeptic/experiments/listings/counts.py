"""A reported total or has-more flag disagrees with the rows that can be listed."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.operations import Parameter
from skeptic.contract.stated import pages as stated
from skeptic.core import compare, dotted
from skeptic.core.dotted import Json
from skeptic.core.listing import read_place
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.sample import Sample, listings, narrowing, sample, sent_as, told_apart, with_role
from skeptic.kinds.count_differs import COUNT_DIFFERS
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive
from skeptic.rig.walks import View, Walk

_Seen = TypeVar("_Seen")
_CHANGED = "the listing changed during the reading"
_MISCOUNTS = {
    "drifts": "The total changes from page to page.",
    "unfiltered": "The total disregards the filter.",
    "one_page": "The total counts one page.",
    "more": "The total is more than the rows that can be listed.",
    "less": "The total is less than the rows that can be listed.",
}


def _reported(walked: Walk, place: str) -> list[Json]:
    return [read_place(place, each.body, each.headers) for each in walked.served]


def _bounding(probe: Probe, rows: Sample) -> Iterator[tuple[Parameter, str, Json]]:
    """Bounds, with their field and a value that keeps so few rows that a walk surely ends."""
    bounds, probe.private = with_role(probe.docs, probe.check.operation, "range"), True
    for parameter in sorted(bounds, key=lambda each: roles.side_of(each) != "lower"):
        for field in roles.range_fields(parameter, rows.fields)[:1]:
            values = (dotted.get(row, field) for row in rows.listed.rows)
            held = [value for value in values if compare.magnitude(value) is not None]
            held.sort(key=lambda each: compare.magnitude(each) or 0, reverse=roles.side_of(parameter) == "lower")
            for value in held[2:3]:
                is_digits = parameter.schema.type == "integer" and str(value).isdecimal()
                yield parameter, field, int(value) if is_digits else value


class _Report(Experiment[_Seen]):
    template = "boundary"
    phase = "read"
    calls = 4
    transient = ("changed_meanwhile",)
    role: ClassVar[str]
    claim: ClassVar[str]

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            place = getattr(listing, self.role)
            if told := stated.report(docs, operation, place, self.role):
                name, (promise, words) = place.removeprefix("header:"), told
                setup = {"place": place, "text": words}
                if self.role == "total":
                    setup["counts"] = stated.what_is_counted(docs, operation, name, words)
                variants = ["", *["filtered"] * bool(with_role(docs, operation, "filter"))]
                # A bound is often applied after the rows were counted.
                variants += ["bounded"] * bool(self.role == "total" and with_role(docs, operation, "range"))
                for variant in variants:
                    yield self.check(operation, name, self.claim, promise, variant, **setup)

    async def rows(self, probe: Probe) -> tuple[View, Walk]:
        """A walk of the listing, narrowed by a filter that works if this check asks for one."""
        rows = await sample(probe)
        if not probe.check.variant:
            probe.private = False
            return rows.view, await walks.walk(probe, rows.view, "rows")
        tries = list(narrowing(probe, rows, at_least=2)) or list(narrowing(probe, rows))
        for parameter, _, value in (list(_bounding(probe, rows)) if probe.check.variant == "bounded" else tries)[:3]:
            probe.seen.clear()
            view = rows.view.narrowed({parameter.name: sent_as(parameter, value)})
            walked = await walks.walk(probe, view, "rows")
            if 0 < len(walked.rows) < len(rows.listed.rows):
                return view, walked
        raise Inconclusive("no filter keeps some rows and drops others")


@dataclass(frozen=True)
class Counted:
    total_is_given: bool
    total_equals_the_rows: bool | None = None
    walk_is_complete: bool | None = None
    second_walk_is_the_same: bool | None = None  # in its rows and its totals
    total_counts_the_part_it_names: bool | None = None  # the page, or the rest, where that is all that it stands for
    unseen_rows_could_make_it_up: bool | None = None
    small_pages_repeat_their_totals: bool | None = None
    count: int = 0
    reported: int = 0
    miscount: str = ""


_EQUAL = {"total_is_given": True, "total_equals_the_rows": True}
_UNEQUAL = {"total_is_given": True, "total_equals_the_rows": False}
_STEADY = _UNEQUAL | {"second_walk_is_the_same": True}
_OF_ALL = _STEADY | {"total_counts_the_part_it_names": False}
_COUNTED = _OF_ALL | {"unseen_rows_could_make_it_up": False}


class Total(_Report[Counted]):
    name = role = "total"
    seeks = "count_differs"
    claim = "It counts the rows that match."
    rivals: ClassVar = {
        "docs": predicts("the total is the number of rows in a full walk", **_EQUAL, walk_is_complete=True).otherwise(
            **_STEADY, total_counts_the_part_it_names=True
        ),
        "count_differs": predicts(
            "it is another number, on two walks that show the same rows",
            **_COUNTED,
            small_pages_repeat_their_totals=True,
        ),
        "changed_meanwhile": predicts(
            "the rows or the total changed during the reading", **_UNEQUAL, second_walk_is_the_same=False
        ).otherwise(**_COUNTED, small_pages_repeat_their_totals=False),
        "many_rows": predicts("the listing is too long to count", **_EQUAL, walk_is_complete=False).otherwise(
            **_OF_ALL, unseen_rows_could_make_it_up=True
        ),
        "not_reported": predicts("the reply gives no total", total_is_given=False),
    }

    async def run(self, probe: Probe) -> None:
        view, walked = await self.rows(probe)
        if probe.listing.size:
            await walks.walk(probe, view, "small", {probe.listing.size: 2}, pages=1 if probe.check.variant else 2)
        if probe.check.variant:
            await walks.page(probe, (await sample(probe)).view, "unfiltered")
        is_small_right = not probe.listing.size or self._totals(probe, "small") == self._totals(probe, "rows")
        if not is_small_right or self._totals(probe, "rows") != {len(walked.rows)}:
            await walks.walk(probe, view, "rows again")
        if len(self._totals(probe, "small")) > 1:
            await walks.walk(probe, view, "small again", {str(probe.listing.size): 2}, pages=2)

    @staticmethod
    def _totals(reading: Probe | History, label: str) -> set[int | None]:
        walked = Walk(reading.listing, [each for name, each in reading.seen if name == label])
        totals = _reported(walked, reading.check.setup["place"])
        # Some count on the first page alone.
        return {int(total) if str(total).isdigit() else None for total in (*totals[:1], *filter(None, totals))}

    @staticmethod
    def _drifts_alike(history: History) -> bool:
        """Whether two walks over the same rows gave the same changing totals, which no other writer explains."""
        if not history.all("small again"):
            return False
        first, second, place = history.walk("small"), history.walk("small again"), history.check.setup["place"]
        return first.ids == second.ids and _reported(first, place) == _reported(second, place)

    def observe(self, history: History) -> Counted:
        walked, setup = history.walk("rows"), history.check.setup
        totals = self._totals(history, "rows") | self._totals(history, "small")
        # Without an id, rows that are alike are still separate rows.
        count = len(set(told_apart(history, walked).ids)) if history.listing.id else len(walked.rows)
        if None in totals:
            return Counted(total_is_given=False)
        if totals == {count}:
            return Counted(True, total_equals_the_rows=True, walk_is_complete=walked.complete, count=count)
        is_same = walked.ids == history.walk("rows again").ids
        is_page_length = _reported(walked, setup["place"])[0] == len(walked.pages[0]) and 2 in totals
        drifts = len(totals) > 1 and not is_page_length
        repeats = not drifts or self._drifts_alike(history)
        highest = max(filter(None, totals), default=0)
        signs = {
            "drifts": drifts,
            "unfiltered": bool(history.check.variant) and totals == self._totals(history, "unfiltered"),
            "one_page": is_page_length,
            "more": highest > count,
        }
        parts = {"page": is_page_length, "rest": is_page_length or (drifts and repeats)}
        return Counted(
            total_is_given=True,
            total_equals_the_rows=False,
            walk_is_complete=walked.complete,
            second_walk_is_the_same=is_same and self._totals(history, "rows again") == self._totals(history, "rows"),
            total_counts_the_part_it_names=parts.get(setup.get("counts", "page"), False),
            unseen_rows_could_make_it_up=not walked.complete and min(filter(None, totals), default=0) >= count,
            small_pages_repeat_their_totals=repeats,
            count=count,
            reported=highest,
            miscount=next((name for name, shows in signs.items() if shows), "less"),
        )

    def extent(self, history: History, seen: Counted) -> str:
        if seen.total_equals_the_rows:
            return f"for {seen.count} rows"
        return "it counts the rows that remain" if seen.miscount == "drifts" else "it counts the rows of the page"

    def faults(self, history: History, seen: Counted, kind: str) -> Iterator[Fault]:
        detail = COUNT_DIFFERS.detail(place=history.check.setup["place"], role="total", miscount=seen.miscount)
        if seen.miscount == "less":
            detail["reported"] = seen.reported  # the docs may say that counting stops there
        elif seen.miscount != "more":
            detail["own_cause"] = True
        yield history.saw(COUNT_DIFFERS, _MISCOUNTS[seen.miscount], detail=detail)


@dataclass(frozen=True)
class Flagged:
    rows_stay_the_same: bool
    flag_is_ever_wrong: bool
    some_page_has_rows_after_it: bool
    wrong: tuple[bool, ...]  # whether rows followed, on the pages where it was wrong
    pages: int


_NEVER_WRONG = {"rows_stay_the_same": True, "flag_is_ever_wrong": False}


_PAUSES = (0, 0.03, 0.07, 0.13, 0.17)


def _is_wrong(flag: Json, follows: bool) -> bool:
    return str(flag).lower() == str(not follows).lower()


class HasMore(_Report[Flagged]):
    name = role = "has_more"
    seeks = "count_differs"
    claim = "It says whether more rows follow."
    rivals: ClassVar = {
        "docs": predicts(
            "it is true one row before the end, and false on a page that ends exactly there",
            **_NEVER_WRONG,
            some_page_has_rows_after_it=True,
        ),
        "count_differs": predicts(
            "it is wrong on one of those pages, while the rows stay the same",
            rows_stay_the_same=True,
            flag_is_ever_wrong=True,
        ),
        "changed_meanwhile": predicts(_CHANGED, rows_stay_the_same=False),
        "one_page": predicts("all rows fit on one page", **_NEVER_WRONG, some_page_has_rows_after_it=False),
    }

    async def run(self, probe: Probe) -> None:
        view, walked = await self.rows(probe)
        size, count = probe.listing.size, len(walked.rows)
        if size and walked.complete and count > 1 and len(walked.pages[0]) == count:
            for label, asked, follows in (("exact", count, False), ("short", count - 1, True)):
                # Another writer's row may come and go between our two walks, so a wrong flag must stay wrong.
                for number, pause in enumerate(_PAUSES):
                    await probe.sleep_until(time.time() + pause if pause else 0)
                    single = await walks.page(probe, view, f"{label} {number}" if number else label, {size: asked})
                    if not single.pages or not _is_wrong(_reported(single, probe.check.setup["place"])[0], follows):
                        break
        await walks.walk(probe, view, "rows again")

    def observe(self, history: History) -> Flagged:
        walked, place = history.walk("rows"), history.check.setup["place"]
        shown, pairs = 0, []
        for page, flag in zip(walked.pages, _reported(walked, place), strict=True):
            shown += len(page)
            if walked.complete or shown < len(walked.rows):
                pairs.append((flag, shown < len(walked.rows)))
        for label in ("exact", "short") if history.all("exact") else ():
            single = history.walk(label)
            pairs.append((_reported(single, place)[0], len(single.rows) < len(walked.rows)))
        wrong = [follows for flag, follows in pairs if _is_wrong(flag, follows)]
        wavers = any(
            _reported(history.walk(again), place) != _reported(history.walk(label), place)
            for label in ("exact", "short")
            for again in history.rounds(label)
        )
        return Flagged(
            rows_stay_the_same=walked.ids == history.walk("rows again").ids and not wavers,
            flag_is_ever_wrong=bool(wrong),
            some_page_has_rows_after_it=any(follows for _, follows in pairs),
            wrong=tuple(dict.fromkeys(wrong)),
            pages=len(pairs),
        )

    def extent(self, history: History, seen: Flagged) -> str:
        return f"on {seen.pages} pages"

    def faults(self, history: History, seen: Flagged, kind: str) -> Iterator[Fault]:
        for follows in seen.wrong:
            observed = "It is false although more rows follow." if follows else "It is true on the last page."
            place, miscount = history.check.setup["place"], "false_early" if follows else "true_at_end"
            yield history.saw(
                COUNT_DIFFERS,
                observed,
                detail=COUNT_DIFFERS.detail(place=place, role="has_more", own_cause=True, miscount=miscount),
            )


@dataclass(frozen=True)
class Paged:
    rows_stay_the_same: bool
    rows_can_be_counted: bool
    count_is_given: bool
    count_equals_the_pages: bool
    total_equals_the_rows: bool  # or there is no total
    rows: int
    is_more: bool


_COUNTABLE = {"rows_stay_the_same": True, "rows_can_be_counted": True}
_OFF = _COUNTABLE | {"count_is_given": True, "count_equals_the_pages": False}


class PageCount(Experiment[Paged]):
    name = "page_count"
    seeks = "count_differs"
    template = "boundary"
    phase = "read"
    transient = ("changed_meanwhile",)
    rivals: ClassVar = {
        "docs": predicts(
            "it is the number of pages that the rows fill, a short last one included",
            **_COUNTABLE,
            count_is_given=True,
            count_equals_the_pages=True,
        ),
        "count_differs": predicts(
            "it is another number, while the rows stay the same", **_OFF, total_equals_the_rows=True
        ),
        "changed_meanwhile": predicts(_CHANGED, rows_stay_the_same=False),
        "many_rows": predicts("the listing is too long to count", rows_stay_the_same=True, rows_can_be_counted=False),
        "not_reported": predicts("the reply gives no count of pages", **_COUNTABLE, count_is_given=False),
        "wrong_total": predicts(
            "the total is wrong too, and is tested for itself", **_OFF, total_equals_the_rows=False
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            described = docs.operations[operation]
            places = [*(described.result.fields() if described.result else ())]
            places += [f"header:{name}" for reply in described.responses.values() for name in reply.headers]
            for place in places if listing.size and listing.paging == "page" else ():
                name = place.removeprefix("header:")
                if stated.names_page_count(name) and (told := stated.report(docs, operation, place, "page_count")):
                    yield self.check(operation, name, "It counts the pages.", told[0], place=place, text=told[1])

    async def run(self, probe: Probe) -> None:
        view, size = (await sample(probe, at_least=3)).view, str(probe.listing.size)
        probe.private, walked = False, await walks.walk(probe, view, "rows")
        count = len(walked.rows)
        # One size that leaves a short last page, and one that leaves none.
        for fits in (False, True):
            sizes = (each for each in range(min(len(walked.pages[0]), count), 1, -1) if (count % each == 0) == fits)
            if chosen := next(sizes, None):
                await walks.page(probe, view, f"page {fits:d}", {size: chosen})
        await walks.walk(probe, view, "rows again")

    def observe(self, history: History) -> Paged:
        walked, setup = history.walk("rows"), history.check.setup
        pages = [history.walk(label) for label in history.rounds("page")]
        counts = [(_reported(each, setup["place"])[0], each.size) for each in pages if len(each.rows) == each.size]
        gaps = [int(said) - math.ceil(len(walked.rows) / size) for said, size in counts if str(said).isdigit() and size]
        total = _reported(walked, history.listing.total)[0] if history.listing.total else len(walked.rows)
        return Paged(
            rows_stay_the_same=walked.ids == history.walk("rows again").ids,
            rows_can_be_counted=walked.complete and len(set(walked.ids)) == len(walked.ids),
            count_is_given=bool(gaps),
            count_equals_the_pages=not any(gaps),
            total_equals_the_rows=str(total) == str(len(walked.rows)),
            rows=len(walked.rows),
            is_more=max(gaps, default=0) > 0,
        )

    def extent(self, history: History, seen: Paged) -> str:
        return f"for {seen.rows} rows"

    def faults(self, history: History, seen: Paged, kind: str) -> Iterator[Fault]:
        way = "more" if seen.is_more else "less"
        yield history.saw(
            COUNT_DIFFERS,
            f"It is {way} than the pages that can be listed.",
            detail=COUNT_DIFFERS.detail(place=history.check.setup["place"], role="pages", miscount=way),
        )

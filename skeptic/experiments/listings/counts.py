"""A reported total or has-more flag disagrees with the rows that can be listed."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.listing import read_place
from skeptic.english import naming
from skeptic.english.mentions import mentions, states_number
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, holds
from skeptic.experiments.listings.sample import listings, narrowing, sample, sent_as, told_apart, unchanged, with_role
from skeptic.rig import walks
from skeptic.rig.session import Disturbed, Inconclusive
from skeptic.rig.walks import View, Walk

_PAGES = re.compile(r"x?(totalpages|page(s|count|scount|total|stotal)|num(berof)?pages)")


def _described(docs: Docs, operation: str, place: str | None) -> tuple[str, str] | None:
    """The description and pointer of a place in the reply. A place that the docs do not have promises nothing."""
    described = docs.operations[operation]
    if place and place.startswith("header:"):
        name = place.removeprefix("header:")
        header = next((r.headers[name] for r in described.responses.values() if name in r.headers), None)
        return (header.description, header.pointer) if header else None
    schema = described.result.at(place) if place and described.result else None
    return (schema.description, schema.pointer) if schema else None


def _reported(walked: Walk, place: str) -> list[Json]:
    return [read_place(place, each.body, each.headers) for each in walked.served]


def _is_of_whole(name: str, text: str, told: str) -> bool:
    """Whether the docs say that a number counts every page. A bare `count` may be that of one."""
    if re.search(
        r"(?i)\b(not (just |only |merely )?(\w+ ){0,3}this page|(all|every|across) (the |its |of the )?pages?)\b", told
    ):
        return True
    is_total = "total" in name.lower() or re.search(
        r"(?i)\b(total|whole|entire|overall|altogether|in all|match\w*)\b", text
    )
    return bool(is_total) and not re.search(r"(?i)this (page|response)", told)


class _Report(Experiment[object]):
    template = "boundary"
    phase = "read"
    calls = 8
    role: ClassVar[str]
    claim: ClassVar[str]

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            place = getattr(listing, self.role)
            if described := _described(docs, operation, place):
                name = place.removeprefix("header:")
                promise = declared(operation, name, self.role, described[1])
                for variant in ("", "filtered")[: 1 + bool(with_role(docs, operation, "filter"))]:
                    yield self.check(operation, name, self.claim, promise, variant, place=place, text=described[0])

    async def rows(self, probe: Probe) -> tuple[View, Walk]:
        """A walk of the listing, narrowed by a filter that works if this check asks for one."""
        rows = await sample(probe)
        if not probe.check.variant:
            probe.private = False
            return rows.view, await walks.walk(probe, rows.view, "rows")
        for parameter, _, value in list(narrowing(probe, rows, at_least=2))[:3] or list(narrowing(probe, rows))[:3]:
            probe.seen.clear()
            view = rows.view.narrowed({parameter.name: sent_as(parameter, value)})
            walked = await walks.walk(probe, view, "rows")
            if 0 < len(walked.rows) < len(rows.listed.rows):
                return view, walked
        raise Inconclusive("no filter keeps some rows and drops others")


class Total(_Report):
    name = role = "total"
    seeks = "count_differs"
    claim = "It counts the rows that match."
    rivals: ClassVar = {
        "docs": "the total is the number of rows in a full walk",
        "count_differs": "it is another number, on two walks that show the same rows",
        "changed_meanwhile": "the two walks differ",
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

    def judge(self, history: History) -> Verdict:
        walked, text = history.walk("rows"), history.check.setup["text"]
        totals = self._totals(history, "rows") | self._totals(history, "small")
        # Without an id, rows that are alike are still separate rows.
        count = len(set(told_apart(history, walked).ids)) if history.listing.id else len(walked.rows)
        if None in totals:
            raise Inconclusive("the reply gives no total")
        if totals == {count} and walked.complete:
            return holds(f"for {count} rows")
        if totals == {count}:
            raise Inconclusive("the listing is too long to count")
        unchanged(walked, history.walk("rows again"))
        if self._totals(history, "rows again") != self._totals(history, "rows"):
            raise Disturbed("the total changed during the reading", "changed_meanwhile")
        told = "\n\n".join((text, history.about))
        is_page_length = _reported(walked, history.check.setup["place"])[0] == len(walked.pages[0]) and 2 in totals
        if is_page_length and not _is_of_whole(history.check.name, text, told):
            return holds("it counts the rows of the page")
        if not walked.complete and min(filter(None, totals), default=0) >= count:
            raise Inconclusive("the listing is too long to count")
        drifts = len(totals) > 1 and not is_page_length
        if drifts and not self._drifts_alike(history):
            raise Disturbed("the total changed during the reading", "changed_meanwhile")
        is_cut_off = any(each and each < count and states_number(told, each) for each in totals) and not is_page_length
        if is_cut_off or mentions(told, "approximate") or re.search(r"(?i)\binclud|\beven\b", text):
            return holds("it is inexact, as the docs describe")
        detail = {"place": history.check.setup["place"], "role": "total"}
        if drifts:
            if re.search(r"(?i)remain|\bleft\b|\brest\b|onwards?|after|first page|cursor", text + history.check.name):
                return holds("it counts the rows that remain, as the docs describe")
            observed = "The total changes from page to page."
            return history.differs("count_differs", observed, detail=detail | {"own_cause": True})
        if history.check.variant and totals == self._totals(history, "unfiltered"):
            if mentions(told, "unfiltered"):
                return holds("it disregards filters, as the docs describe")
            return history.differs(
                "count_differs", "The total disregards the filter.", detail=detail | {"own_cause": True}
            )
        if is_page_length:
            return history.differs("count_differs", "The total counts one page.", detail=detail | {"own_cause": True})
        way = "more" if max(filter(None, totals), default=0) > count else "less"
        return history.differs("count_differs", f"The total is {way} than the rows that can be listed.", detail=detail)


class HasMore(_Report):
    name = role = "has_more"
    seeks = "count_differs"
    claim = "It says whether more rows follow."
    rivals: ClassVar = {
        "docs": "it is true one row before the end, and false on a page that ends exactly there",
        "count_differs": "it is wrong on one of those pages, while the rows stay the same",
        "changed_meanwhile": "the rows differ before and after",
    }

    async def run(self, probe: Probe) -> None:
        view, walked = await self.rows(probe)
        size, count = probe.listing.size, len(walked.rows)
        if size and walked.complete and count > 1 and len(walked.pages[0]) == count:
            await walks.page(probe, view, "exact", {size: count})
            await walks.page(probe, view, "short", {size: count - 1})
        await walks.walk(probe, view, "rows again")

    def judge(self, history: History) -> Verdict:
        walked, place = unchanged(history.walk("rows"), history.walk("rows again")), history.check.setup["place"]
        shown, pairs = 0, []
        for page, flag in zip(walked.pages, _reported(walked, place), strict=True):
            shown += len(page)
            if walked.complete or shown < len(walked.rows):
                pairs.append((flag, shown < len(walked.rows)))
        for label in ("exact", "short") if history.all("exact") else ():
            single = history.walk(label)
            pairs.append((_reported(single, place)[0], len(single.rows) < len(walked.rows)))
        wrong = [follows for flag, follows in pairs if str(flag).lower() == str(not follows).lower()]
        if not wrong:
            if not any(follows for _, follows in pairs):
                raise Inconclusive("all rows fit on one page")
            return holds(f"on {len(pairs)} pages")
        if not wrong[0] and re.search(
            r"(?i)\b(may|might|could|possibl\w+)\b", history.check.setup["text"] + history.about
        ):
            return holds("it may be true on the last page, as the docs describe")
        observed = "It is false although more rows follow." if wrong[0] else "It is true on the last page."
        return history.differs(
            "count_differs", observed, detail={"place": place, "role": "has_more", "own_cause": True}
        )


class PageCount(Experiment[object]):
    name = "page_count"
    seeks = "count_differs"
    template = "boundary"
    phase = "read"
    rivals: ClassVar = {
        "docs": "it is the number of pages that the rows fill, a short last one included",
        "count_differs": "it is another number, while the rows stay the same",
        "changed_meanwhile": "the rows differ before and after",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            described = docs.operations[operation]
            places = [*(described.result.fields() if described.result else ())]
            places += [f"header:{name}" for reply in described.responses.values() for name in reply.headers]
            for place in places if listing.size and listing.paging == "page" else ():
                name = place.removeprefix("header:")
                if _PAGES.fullmatch(naming.joined(dotted.last(name))) and (told := _described(docs, operation, place)):
                    promise = declared(operation, name, "page_count", told[1])
                    yield self.check(operation, name, "It counts the pages.", promise, place=place, text=told[0])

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

    def judge(self, history: History) -> Verdict:
        walked, setup = unchanged(history.walk("rows"), history.walk("rows again")), history.check.setup
        if not walked.complete or len(set(walked.ids)) < len(walked.ids):
            raise Inconclusive("the listing is too long to count")
        pages = [history.walk(label) for label in history.rounds("page")]
        counts = [(_reported(each, setup["place"])[0], each.size) for each in pages if len(each.rows) == each.size]
        gaps = [int(said) - math.ceil(len(walked.rows) / size) for said, size in counts if str(said).isdigit() and size]
        if not gaps:
            raise Inconclusive("the reply gives no count of pages")
        if (
            not any(gaps)
            or mentions(setup["text"], "approximate")
            or re.search(r"(?i)\b(full|complete) pages", setup["text"])
        ):
            return holds(f"for {len(walked.rows)} rows")
        total = _reported(walked, history.listing.total)[0] if history.listing.total else len(walked.rows)
        if str(total) != str(len(walked.rows)):
            raise Inconclusive("the total is wrong too, and is tested for itself")
        observed = f"It is {'more' if max(gaps) > 0 else 'less'} than the pages that can be listed."
        detail = {"place": setup["place"], "role": "pages"}
        return history.differs("count_differs", observed, detail=detail)

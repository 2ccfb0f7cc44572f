"""Walking the pages of unchanged data skips or repeats rows, ends early, or loses its filter."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import ClassVar
from urllib.parse import unquote

from skeptic.contract.docs import Docs
from skeptic.contract.operations import Parameter
from skeptic.core.dotted import Json
from skeptic.core.listing import read_place
from skeptic.english import naming
from skeptic.english.mentions import states_number
from skeptic.english.promises import prose
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, holds
from skeptic.experiments.listings.filters import ignored
from skeptic.experiments.listings.sample import (
    Sample,
    listings,
    narrowing,
    resembles,
    sample,
    sent_as,
    told_apart,
    unchanged,
    with_role,
)
from skeptic.rig import walks
from skeptic.rig.session import Disturbed, Inconclusive
from skeptic.rig.walks import Walk

_Filter = tuple[Parameter, str, Json]
_PAGES = 5
_OVERLAPS = re.compile(
    r"(?i)(?=.*\b(pages?|paging|cursor|token)\b).*\b(overlap|twice|duplicat|repeat(s|ed)?\b(?! (it"
    r"|the (same )?(filter|param)))"
    r"|(opens|starts|begins) with the\b.*\b(before|previous|last)|shuffl|random|unstable|inclusive|again on)"
)
_SOUND = re.compile(
    r"(?i)\b(never|no|not|none|nothing|without|exactly once|once only|4\d\d)\b(?! lost)|n't (overlap|repeat|see|get)"
)
_ENDLESS = re.compile(r"(?i)\b(any|no (limit|max\w*)|unlimited|the (end|last))\b")
_DEPTH = re.compile(
    r"(?i)\b(deep\w*|depth|first \w+|at most|up to|beyond|past|limit\w*|max\w*|exceed\w*|no (more|further))\b"
)
_WORDS = {
    "repeats": "A walk over unchanged rows shows some of them twice.",
    "skips": "A walk over unchanged rows misses some of them.",
    "ends_early": "A walk over unchanged rows ends before the last of them.",
}


def _flaw(reference: Walk, walked: Walk) -> str | None:
    """What is wrong with a walk in small pages, beside one large page of the same rows."""
    known, seen = set(reference.ids), set(walked.ids)
    last_known = max((place for place, each in enumerate(walked.ids) if each in known), default=0)
    if set(walked.ids if reference.complete else walked.ids[:last_known]) - known:
        raise Disturbed("the listing changed during the reading", "changed_meanwhile")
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


def _sort_values(docs: Docs, operation: str, sort: Parameter) -> list[Json]:
    """Those that are listed, else a field that its description names. One that is refused gives no verdict."""
    legal = [each for each in docs.choices(operation, sort.name, sort.schema) if str(each)[0] != "-"]
    row = docs.row_schema(operation)
    return legal or [name for name in (row.properties if row else ()) if naming.named_in(name, sort.description)][:1]


class SmallPages(Experiment[object]):
    name = "small_pages"
    seeks = "pagination_unstable"
    template = "ordering"
    phase = "read"
    calls = 8
    rivals: ClassVar = {
        "docs": "small pages show each row of one large page once",
        "pagination_unstable": "two walks both miss or repeat rows, while the large page stays the same",
        "parameter_ignored": "every page is the first",
        "changed_meanwhile": "the large page changes, or a walk shows a row that it never had",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            if listing.size or listing.position:
                claim = "A full walk shows each row once."
                yield self.check(operation, listing.position, claim, "complete_walk", inputs={})
                # Ties in a sort key are where walks most often go wrong.
                for sort in with_role(docs, operation, "sort")[:1]:
                    for value in _sort_values(docs, operation, sort)[:3]:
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
        size = max(2, lowest, math.ceil(len(reference.rows) / (3 if probe.is_canary else _PAGES)) | 1)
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
            if self._deep_flaw(deep):
                await walks.walk(probe, view, "deep again")

    @staticmethod
    def _deep_flaw(deep: Walk) -> str | None:
        if len(set(deep.ids)) < len(deep.ids):
            return "repeats"
        if not _is_cut_off(deep):
            return None
        served = deep.served[-1]
        total = read_place(deep.listing.total, served.body, served.headers)
        promises_more = read_place(deep.listing.has_more, served.body, served.headers) is True
        return "ends_early" if promises_more or (str(total).isdigit() and int(total) > len(deep.rows)) else None

    @staticmethod
    def _too_deep(history: History) -> Verdict:
        told = [
            each
            for each in prose.sentences(f"{history.text}\n\n{history.general}")
            if re.search(r"(?i)pag|offset|skip", each)
        ]
        clauses = [each for each in re.split(r"[.;]", ". ".join([history.about, *told])) if not _ENDLESS.search(each)]
        is_bounded = history.docs.promise(history.check.operation, history.check.name, "maximum")
        if is_bounded or any(max(prose.numbers(each), default=0) > 1 for each in clauses):
            return holds("the walk ends where the docs say")
        detail = {"fault": "ends_early", "largest": len(history.walk("before").rows)}
        return history.differs("pagination_unstable", "A deep page is refused although it has rows.", detail=detail)

    def judge(self, history: History) -> Verdict:
        if not history.listing.id:
            raise Inconclusive("rows have no id to tell them apart")
        flaw, largest = None, None
        if history.all("before"):
            reference, walked = unchanged(history.walk("before"), history.walk("after")), history.walk("walk")
            if walked.stuck and history.walk("walk again").stuck and len(walked.rows) < len(reference.rows):
                return ignored(history, "Every page is the first.", role="position")
            if flaw := _flaw(told_apart(history, reference), told_apart(history, walked)):
                unchanged(reference, history.walk("last"))
                if not _flaw(reference, history.walk("walk again")):
                    raise Disturbed("a second walk was sound", "changed_meanwhile")
                largest = len(reference.rows)
            elif history.all("far") and history["far"].rejected:
                return self._too_deep(history)
            elif len(walked.pages) < 2:
                raise Inconclusive("no second page could be asked for")
        if not flaw and history.all("deep again") and (flaw := self._deep_flaw(history.walk("deep"))):
            walked = unchanged(told_apart(history, history.walk("deep")), history.walk("deep again"))
        if not flaw and not history.all("before") and len(history.walk("deep").pages) < 2:
            raise Inconclusive("no second page could be asked for")
        if not flaw:
            return holds("over the first pages")
        told = "\n\n".join((history.about, history.text, history.general))
        clauses = [each for each in re.split(r"[.;]", history.about) if not _ENDLESS.search(each)]
        if flaw == "ends_early" and (states_number(told, len(walked.rows)) or any(map(_DEPTH.search, clauses))):
            return holds("the walk ends where the docs say")
        own = prose.sentences("\n\n".join((history.about, history.text, history.general)))
        if flaw != "ends_early" and any(_OVERLAPS.search(each) and not _SOUND.search(each) for each in own):
            return holds("pages overlap or shift, as the docs describe")
        return history.differs("pagination_unstable", _WORDS[flaw], detail={"fault": flaw, "largest": largest})


class FilteredPages(Experiment[object]):
    name = "filtered_pages"
    seeks = "pagination_unstable"
    template = "ordering"
    phase = "read"
    calls = 5
    rivals: ClassVar = {
        "docs": "every page of a filtered walk holds only matching rows",
        "pagination_unstable": "the first page does, and a later one holds a row that the filter should drop",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            has_links = listing.paging in ("link", "cursor") or listing.next
            if listing.size and has_links and with_role(docs, operation, "filter"):
                yield self.check(operation, listing.position, "The next page keeps the filter.", "filtered_walk")

    async def run(self, probe: Probe) -> None:
        rows = await sample(probe, at_least=4)
        filters = list(narrowing(probe, rows, at_least=3))
        if probe.listing.paging == "link" and len(filters) > 1:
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
            if parameter.name not in unquote(str((await walks.page(probe, rows.view, "link", inputs)).onward)):
                return [(parameter, field, value)]
        return []

    def judge(self, history: History) -> Verdict:
        walked, field, value = history.walk("walk"), history.notes["field"], history.notes["value"]
        if len(walked.pages) < 2:
            raise Inconclusive("no second page could be asked for")
        if all(resembles(row, field, value) for row in walked.rows):
            return holds(f"over {len(walked.pages)} pages")
        if not all(resembles(row, field, value) for row in walked.pages[0]):
            raise Inconclusive("the filter does not work on the first page either")
        whole = history.walk("whole")
        if not whole.complete and all(resembles(row, field, value) for row in walked.rows[: len(whole.rows)]):
            raise Inconclusive("the filter may act on another field, which only later rows differ in")
        detail = {"fault": "loses_filter"}
        return history.differs("pagination_unstable", "Later pages lose the filter.", detail=detail)

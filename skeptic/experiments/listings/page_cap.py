"""A page size that the docs allow returns fewer rows although more exist."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.sample import listings, view_of
from skeptic.kinds.limit_capped import LIMIT_CAPPED
from skeptic.rig import stock, walks

_UNSTATED = 200
_LARGEST = 1000


@dataclass(frozen=True)
class Seen:
    page_is_full: bool
    more_rows_exist: bool
    exceeds_believed_cap: bool  # too few rows to test the promise may still be enough to end a belief
    smaller_size_honoured: bool | None
    count: int


class PageCap(Experiment[Seen]):
    name = "page_cap"
    seeks = "limit_capped"
    template = "boundary"
    phase = "read"
    bulk = True
    rivals: ClassVar = {
        "docs": predicts("the page holds as many rows as were asked for", page_is_full=True).otherwise(
            page_is_full=False, more_rows_exist=False, exceeds_believed_cap=True
        ),
        "limit_capped": predicts(
            "the page is short, the next page has further rows, and a smaller size is honoured",
            page_is_full=False,
            more_rows_exist=True,
            smaller_size_honoured=True,
        ),
        "few_rows": predicts(
            "the page is short and no further row can be listed",
            page_is_full=False,
            more_rows_exist=False,
            exceeds_believed_cap=False,
        ),
        "size_ignored": predicts(
            "pages are of uneven size", page_is_full=False, more_rows_exist=True, smaller_size_honoured=False
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            if listing.size:
                largest, promise = (
                    stock.stated_maximum(docs, operation),
                    docs.promise(operation, listing.size, "maximum"),
                )
                claim = f"A page holds up to {largest} rows." if largest else "No practical maximum is stated."
                stated = promise if largest and promise else "any_page_size"
                yield self.check(operation, listing.size, claim, stated, size=min(largest or _UNSTATED, _LARGEST))

    async def run(self, probe: Probe) -> None:
        view, size = await view_of(probe), probe.check.setup["size"]
        probe.note(believed=max((fault.value for fault in probe.earlier), default=None))
        large = await walks.walk(
            probe, view, "large", {probe.check.name: size}, pages=2, until=lambda w: len(w.rows) >= size
        )
        if len(large.pages) == 2 and large.pages[1]:
            await walks.page(probe, view, "smaller", {probe.check.name: max(len(large.pages[0]) - 1, 1)})

    def observe(self, history: History) -> Seen:
        large, size = history.walk("large"), history.check.setup["size"]
        count = len(large.pages[0])
        has_more = bool(set(large.ids[count:]) - set(large.ids[:count]))
        is_honoured = None
        if has_more and count < size:
            is_honoured = len(history.walk("smaller").rows) == count - 1 and len(large.pages[1]) <= count
        return Seen(count >= size, has_more, count > (history.notes["believed"] or size), is_honoured, count)

    def extent(self, history: History, seen: Seen) -> str:
        return f"a page of {min(seen.count, history.check.setup['size'])} rows"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        yield history.saw(LIMIT_CAPPED, f"At most {seen.count} rows come back, with no error.", seen.count)

    def reason(self, history: History, seen: Seen, rival: str) -> str:
        if rival == "few_rows":
            size = history.check.setup["size"]
            return f"it needs more than {size} rows; pages of up to {seen.count} are served whole"
        return super().reason(history, seen, rival)

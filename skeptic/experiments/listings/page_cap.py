"""A page size that the docs allow returns fewer rows although more exist."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import IMPLIED, Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.sample import listings, view_of
from skeptic.kinds.limit_capped import LIMIT_CAPPED
from skeptic.rig import stock, walks
from skeptic.rig.session import Disturbed
from skeptic.rig.walks import Walk

UNSTATED = 300  # above the usual caps of 100, 200 and 250
_AMPLE = 200  # a whole page of so many rows bears out docs that state no maximum
_LARGEST = 1000


@dataclass(frozen=True)
class Seen:
    page_is_full: bool
    more_rows_exist: bool
    exceeds_believed_cap: bool  # too few rows to test the promise may still be enough to end a belief
    smaller_size_honoured: bool | None
    count: int


def _may_be_a_cap(count: int) -> bool:
    """A round number, or one more: servers fetch an extra row to see whether others follow."""
    return count >= 20 and (count % 10 == 0 or count % 25 == 0 or (count > 100 and count % 50 == 1))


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
                yield self.check(operation, listing.size, claim, stated, size=min(largest or UNSTATED, _LARGEST))

    async def run(self, probe: Probe) -> None:
        view, name, largest = await view_of(probe), probe.check.name, probe.check.setup["size"]
        probe.note(believed=max((fault.value for fault in probe.earlier), default=None))
        # An unstated bound that refuses is another finding, and a cap may still lie below it.
        lesser = [each for each in (_AMPLE, view.size) if each and each < largest and probe.check.source == IMPLIED]
        for size in dict.fromkeys([largest, *lesser]):
            probe.seen.clear()
            large = await walks.walk(probe, view, "large", {name: size}, pages=1, is_own=True)
            if not (large.refusal and large.refusal.rejected):
                break
        count = len(large.read("the large listing").rows)
        if count >= size:
            return
        if not large.complete and (onward := walks.next_call(probe.docs, large)):
            large = Walk(large.listing, [*large.exchanges, await probe.call("large", onward)])
        if len(large.rows) > count:
            await walks.page(probe, view, "smaller", {name: max(count - 1, 1)})
        elif _may_be_a_cap(count):
            # The way onward may be worked out from the size that was asked for, and then a capped page looks whole.
            smaller = await walks.walk(probe, view, "smaller", {name: count - 1}, pages=2)
            if len(smaller.rows) > count:
                await walks.page(probe, view, "large again", {name: size})

    def observe(self, history: History) -> Seen:
        large = history.walk("large")
        size, count = large.size or history.check.setup["size"], len(large.pages[0])
        has_more = bool(set(large.ids[count:]) - set(large.ids[:count]))
        is_honoured = None
        if has_more and count < size:
            is_honoured = len(history.walk("smaller").rows) == count - 1 and len(large.pages[1]) <= count
        elif history.all("large again"):
            smaller = history.walk("smaller")
            if history.walk("large again").ids != large.ids:
                raise Disturbed("the listing changed during the reading")
            has_more, is_honoured = len(set(smaller.ids)) > count, len(smaller.pages[0]) == count - 1
        is_ample = history.check.source == IMPLIED and count >= _AMPLE and not has_more
        return Seen(
            count >= size or is_ample, has_more, count > (history.notes["believed"] or size), is_honoured, count
        )

    def extent(self, history: History, seen: Seen) -> str:
        return f"a page of {min(seen.count, history.check.setup['size'])} rows"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        yield history.saw(LIMIT_CAPPED, f"At most {seen.count} rows come back, with no error.", seen.count)

    def reason(self, history: History, seen: Seen, rival: str) -> str:
        if rival == "few_rows":
            size = _AMPLE if history.check.source == IMPLIED else history.check.setup["size"]
            return f"it needs more than {size} rows; pages of up to {seen.count} are served whole"
        return super().reason(history, seen, rival)

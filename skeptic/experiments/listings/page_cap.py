"""A page size that the docs allow returns fewer rows although more exist."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.english.mentions import mentions, states_number
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, holds
from skeptic.experiments.listings.sample import listings, view_of
from skeptic.rig import stock, walks
from skeptic.rig.session import Inconclusive

_UNSTATED = 200
_LARGEST = 1000


class PageCap(Experiment):
    name = "page_cap"
    seeks = "limit_capped"
    template = "boundary"
    phase = "read"
    bulk = True
    rivals: ClassVar = {
        "docs": "the page holds as many rows as were asked for",
        "limit_capped": "the page is short, the next page has further rows, and a smaller size is honoured",
        "few_rows": "the page is short and no further row can be listed",
        "size_ignored": "a smaller size gives the same page",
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

    def judge(self, history: History) -> Verdict:
        large, size = history.walk("large"), history.check.setup["size"]
        count = len(large.pages[0])
        if count >= size:
            return holds(f"a page of {size} rows")
        further = set(large.ids[count:]) - set(large.ids[:count])
        if not further and count > (history.notes["believed"] or size):
            return holds(f"a page of {count} rows")  # too few to test the promise, and enough to end the belief
        # A short page proves nothing when it is all that there is, and one more row may have just been added.
        if not further:
            raise Inconclusive(f"it needs more than {size} rows; pages of up to {count} are served whole", "few_rows")
        if len(history.walk("smaller").rows) != count - 1 or len(large.pages[1]) > count:
            raise Inconclusive("pages are of uneven size", "size_ignored")
        told = "\n\n".join((history.about, history.text, history.general))
        default = history.docs.promised(history.check.operation, history.check.name, "default")
        if mentions(told, "fewer") or (states_number(told, count) and count != default):
            return holds(f"pages hold {count} rows, as the docs describe")
        if history.check.promise != "maximum" and mentions(history.about, "clamped"):
            return holds("pages are capped, as the docs describe")
        return history.differs("limit_capped", f"At most {count} rows come back, with no error.", count)

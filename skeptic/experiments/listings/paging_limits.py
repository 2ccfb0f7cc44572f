"""A page that the docs allow is refused: one above an unstated size, or one past the last."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.core.predictions import predicts
from skeptic.experiments.calls.queries import Glance, ask, ask_around, is_served_without
from skeptic.experiments.checks import Check, Fault, History, Probe
from skeptic.experiments.listings.page_cap import UNSTATED
from skeptic.experiments.listings.sample import listings, sent, view_of
from skeptic.kinds.requirement_undocumented import REQUIREMENT_UNDOCUMENTED
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive

_ROUND = (100, 200, 250, 50)


@dataclass(frozen=True)
class Bounded:
    large_size_is_refused: bool
    smaller_size_is_served: bool | None = None
    refusal_is_for_a_row: bool | None = None
    bound: int = 0


_BY_SIZE = {"large_size_is_refused": True, "smaller_size_is_served": True}


class SizeBound(Glance[Bounded]):
    name = "size_bound"
    seeks = "requirement_undocumented"
    calls = 1
    rivals: ClassVar = {
        "docs": predicts("a large page size is accepted", large_size_is_refused=False),
        "requirement_undocumented": predicts(
            "sizes above some number are refused as invalid, and that number is accepted",
            **_BY_SIZE,
            refusal_is_for_a_row=False,
        ),
        "other_cause": predicts(
            "the call is refused with a small size too, or wherever a page would hold a certain row",
            large_size_is_refused=True,
            smaller_size_is_served=False,
        ).otherwise(**_BY_SIZE, refusal_is_for_a_row=True),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            size = docs.input(operation, listing.size)
            if size and not (size.schema.enum or docs.promise(operation, size.name, "maximum")):
                yield self.check(operation, size.name, "No maximum is stated.", "any_page_size")

    async def run(self, probe: Probe) -> None:
        name = probe.check.name
        if not (await ask(probe, "large", {name: UNSTATED})).rejected:
            return
        low, high = max(2, int(probe.docs.promised(probe.check.operation, name, "minimum") or 0)), UNSTATED
        if not (await ask(probe, "small", {name: low})).ok:
            return
        # A repeat tries the bound that was seen before, and searches only if that is not it.
        seen = [each.value for each in probe.earlier if isinstance(each.value, int)]
        likely = [size for each in (*seen, *_ROUND) for size in (each + 1, each)]
        while high - low > 1:
            size = next((each for each in likely if low < each < high), (low + high) // 2)
            low, high = (size, high) if (await ask(probe, "try", {name: size})).ok else (low, size)
        await ask_around(probe, {name: high}, {name: low})
        # A row that cannot be served spoils every page that would hold it, whatever was asked.
        await walks.walk(probe, await view_of(probe), "rows", {name: low}, pages=2)

    def observe(self, history: History) -> Bounded:
        if not history["large"].rejected:
            history.ok("large")
            return Bounded(False)
        if not (history["small"].ok and is_served_without(history, history["large"])):
            return Bounded(True, False)
        return Bounded(True, True, bool(history.walk("rows").refusal), sent(history["control"], history.check.name))

    def extent(self, history: History, seen: Bounded) -> str:
        return f"a size of {UNSTATED} is accepted"

    def faults(self, history: History, seen: Bounded, kind: str) -> Iterator[Fault]:
        detail = REQUIREMENT_UNDOCUMENTED.detail(location=history.listing.inputs, rules={"maximum": seen.bound})
        yield history.saw(REQUIREMENT_UNDOCUMENTED, f"A size above {seen.bound} is refused.", seen.bound, detail=detail)


@dataclass(frozen=True)
class Beyond:
    end_is_reached: bool
    page_is_refused_as_invalid: bool | None = None
    status: int | None = None


class PastTheEnd(Glance[Beyond]):
    name = "past_the_end"
    seeks = "requirement_undocumented"
    rivals: ClassVar = {
        "docs": predicts(
            "the page after the last is empty, or is not found", end_is_reached=True, page_is_refused_as_invalid=False
        ),
        "requirement_undocumented": predicts(
            "it is refused as invalid, while the last page is served before and after",
            end_is_reached=True,
            page_is_refused_as_invalid=True,
        ),
        "many_rows": predicts("no walk reached a page that is known to be the last", end_is_reached=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            if listing.paging in ("page", "offset") and not docs.promise(operation, listing.position, "maximum"):
                yield self.check(operation, listing.position, "Any page may be asked for.", "any_page")

    async def run(self, probe: Probe) -> None:
        view, listing = await view_of(probe), probe.listing
        if listing.paging not in ("page", "offset"):
            raise Inconclusive("it was not seen to page by number")
        # The position is always sent, so that a refusal cannot be of the parameter itself.
        start = int(listing.paging == "page") if listing.first is None else listing.first
        walked = (await walks.walk(probe, view, "rows", {probe.check.name: start})).read()
        stopped_short = walked.complete and walked.pages[-1] and not walked.past_end
        if stopped_short and (onward := walks.next_call(probe.docs, walked)):
            await probe.call("rows", onward)
        if probe.seen[-1][1].rejected:
            await probe.call("control", walked.served[-1].call)

    def observe(self, history: History) -> Beyond:
        walked = history.walk("rows")
        if not (walked.rows and walked.complete):
            return Beyond(False)
        if walked.past_end and walked.past_end.rejected:
            history.ok("control")
            return Beyond(True, True, walked.past_end.status)
        return Beyond(True, False)

    def extent(self, history: History, seen: Beyond) -> str:
        return "for the page after the last"

    def faults(self, history: History, seen: Beyond, kind: str) -> Iterator[Fault]:
        detail = REQUIREMENT_UNDOCUMENTED.detail(location=history.listing.inputs, rules={}, past_end=True)
        observed = f"A page past the last is refused with {seen.status}, and not served empty."
        yield history.saw(REQUIREMENT_UNDOCUMENTED, observed, detail=detail)

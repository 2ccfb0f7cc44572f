"""A listing has two ways to page, and one of them switches the page size of the other off."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.english import naming
from skeptic.experiments.calls.queries import Glance, plain_call
from skeptic.experiments.checks import Check, Fault, History, Probe
from skeptic.experiments.listings.sample import listings
from skeptic.kinds.parameter_ignored import PARAMETER_IGNORED

_SIZE = 2


@dataclass(frozen=True)
class Sized:
    size_alone_fills_a_page: bool
    page_beside_it_is_longer: bool


class RivalPaging(Glance[Sized]):
    name = "rival_paging"
    seeks = "parameter_ignored"
    rivals: ClassVar = {
        "docs": predicts(
            "the size holds beside either way to page", size_alone_fills_a_page=True, page_beside_it_is_longer=False
        ),
        "parameter_ignored": predicts(
            "it holds alone, and not beside a page number or an offset",
            size_alone_fills_a_page=True,
            page_beside_it_is_longer=True,
        ),
        "few_rows": predicts("the size alone does not give a page of that size", size_alone_fills_a_page=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            counted = [each for each in docs.inputs(operation) if each.schema.type in ("integer", "number")]
            ways = [each.name for each in counted if naming.joined(each.name) in ("page", "offset", "skip")]
            for way in ways if listing.size and len(ways) > 1 else ():
                yield self.check(operation, listing.size, "It sets the size of a page.", "effective", way)

    async def run(self, probe: Probe) -> None:
        operation, size, way = probe.check.operation, probe.check.name, probe.check.variant
        await probe.call("alone", await plain_call(probe, operation, {size: _SIZE}))
        await probe.call("beside", await plain_call(probe, operation, {size: _SIZE, way: 1}))

    def observe(self, history: History) -> Sized:
        alone, beside = (len(history.walk(label).rows) for label in ("alone", "beside"))
        return Sized(alone == _SIZE, beside > _SIZE)

    def extent(self, history: History, seen: Sized) -> str:
        return f"beside {ticked(history.check.variant)}"

    def faults(self, history: History, seen: Sized, kind: str) -> Iterator[Fault]:
        size, way = ticked(history.check.name), ticked(history.check.variant)
        detail = PARAMETER_IGNORED.detail(advice=f"Do not send {size} together with {way}.")
        yield history.saw(PARAMETER_IGNORED, f"Beside {way}, a page has more rows than it asks for.", detail=detail)

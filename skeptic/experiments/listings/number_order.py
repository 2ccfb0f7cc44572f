"""A sort that takes any field orders numbers as it would their digits: 1, 10, 2."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.stated import pages, queries
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.calls.queries import Glance
from skeptic.experiments.checks import Check, Fault, History, Probe
from skeptic.experiments.listings.order import SORTS_CLAIM, orders_meant
from skeptic.experiments.listings.sample import listings, parameter_of, sample, with_role
from skeptic.experiments.listings.sort_spelling import Spelling, spelling_of
from skeptic.kinds.order_differs import ORDER_DIFFERS
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive

_FIELDS = 3


def _numbers(rows: list[Json], field: str) -> list[float]:
    return [each for row in rows if type(each := dotted.get(row, field)) in (int, float)]


def _is_telling(numbers: list[float]) -> bool:
    """Whether their order as text is neither of their orders as numbers."""
    return sorted(numbers, key=str) not in (sorted(numbers), sorted(numbers, reverse=True))


def _goes(numbers: list[float], *, descending: bool, as_text: bool) -> bool:
    return numbers == (sorted(numbers, key=str, reverse=descending) if as_text else sorted(numbers, reverse=descending))


@dataclass(frozen=True)
class Seen:
    rows_go_by_value: bool
    rows_go_by_digits: bool


class NumberOrder(Glance[Seen]):
    name = "number_order"
    seeks = "order_differs"
    template = "ordering"
    rivals: ClassVar = {
        "docs": predicts("the numbers go by their value", rows_go_by_value=True),
        "order_differs": predicts(
            "they go by their digits, in both directions", rows_go_by_value=False, rows_go_by_digits=True
        ),
        "wrong_guess": predicts(
            "it was not seen to order by a field of numbers", rows_go_by_value=False, rows_go_by_digits=False
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            for each in with_role(docs, operation, "sort"):
                if not docs.choices(operation, each.name, each.schema):
                    yield self.check(operation, each.name, SORTS_CLAIM, pages.sorting(docs, operation, each))

    async def run(self, probe: Probe) -> None:
        rows, sort = await sample(probe, at_least=3), parameter_of(probe)
        every = [row for row in rows.listed.rows if isinstance(row, dict)]
        fields = [each for each in replace(rows, pool=every).fields if _is_telling(_numbers(every, each))]
        if not fields:
            raise Inconclusive("no field has numbers that would go otherwise as text")
        # A field that sorts as text turns nothing, so it may be why no spelling was found.
        usual = Spelling(sort, queries.sort_spellings(sort)[0], ({}, {}), "")
        spelling = await spelling_of(probe, rows, sort) or usual
        # An inner field is likelier to be kept in a document, and compared as text.
        for field in sorted(fields, key=lambda each: -each.count("."))[:_FIELDS]:
            up = await walks.page(probe.aside(), rows.view, "up", spelling.inputs(field, False))
            numbers = _numbers(up.rows, field)
            is_by_digits = _is_telling(numbers) and _goes(numbers, descending=False, as_text=True)
            if is_by_digits or not probe.seen or not probe.seen[0][1].ok:
                probe.seen.clear()
                probe.cite("up", *up.exchanges)
                probe.note(field=field, values=[spelling.value(field, way) for way in (False, True)])
            if is_by_digits:
                await walks.page(probe, rows.view, "down", spelling.inputs(field, True))
                return

    def observe(self, history: History) -> Seen:
        up = _numbers(history.walk("up").rows, history.notes["field"])
        if not history.all("down"):
            return Seen(_is_telling(up) and _goes(up, descending=False, as_text=False), False)
        down = _numbers(history.walk("down").rows, history.notes["field"])
        is_turned = len(set(down)) > 1 and _goes(down, descending=True, as_text=True)
        return Seen(False, _is_telling(up) and _goes(up, descending=False, as_text=True) and is_turned)

    def extent(self, history: History, seen: Seen) -> str:
        return f"for the numbers in {ticked(history.notes['field'])}"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        field = history.notes["field"]
        ways = zip(history.notes["values"], (False, True), strict=True)
        trials = [{"value": value, "field": field, "descending": way} for value, way in ways]
        # Where another input sets the direction, one value stands for both.
        trials = trials if len(set(history.notes["values"])) > 1 else [trials[0] | {"descending": None}]
        observed = f"The numbers in {ticked(field)} are ordered as text, so 10 comes before 2."
        yield history.saw(ORDER_DIFFERS, observed, detail=orders_meant(history, trials))

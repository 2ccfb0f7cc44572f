"""A sort orders only the page that was cut, or takes the name of a field and does nothing with it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.stated import pages, queries
from skeptic.core import compare, dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.order import SORTS_CLAIM, Trial, orders_meant, sort_trials
from skeptic.experiments.listings.sample import listings, parameter_of, sample, unchanged, with_role
from skeptic.experiments.listings.sort_spelling import directions, spelling_of
from skeptic.kinds.order_differs import ORDER_DIFFERS
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive
from skeptic.rig.walks import Walk

_TRIALS = 8


def _keys(rows: list[Json], field: str) -> list[str]:
    """What a sort may see of each row. Rows that are alike in this may come in any order."""
    values = (dotted.get(row, field) for row in rows)
    return ["" if compare.is_empty(each) else str(each).strip().casefold() for each in values]


def _goes_by(docs: Docs, large: Walk, trial: Trial) -> bool:
    """Where we cannot rank the values, the field must be plainly named, and equal values must stand together."""
    field = trial["field"]
    ways = directions(docs, large.listing.operation, large.rows, field)
    values = [repr(dotted.get(row, field)) for row in large.rows]
    is_grouped = 1 < len(set(values)) == len(list(itertools.groupby(values)))
    return is_grouped and (not roles.is_loosely_named(trial["value"], field) if ways is None else bool(ways))


def _telling_size(plain: Walk, large: Walk, least: int) -> int:
    """The smallest page that needs a row from further down. A server may fetch one row more than it shows."""
    sizes = range(least, len(large.ids))
    return next((size for size in sizes if not set(large.ids[:size]) <= set(plain.ids[: size + 1])), least)


def _is_top(small: Walk, large: Walk, field: str) -> bool:
    return _keys(small.rows, field) == _keys(large.rows[: len(small.rows)], field)


@dataclass(frozen=True)
class Topped:
    small_page_is_the_top: bool
    second_look_agrees: bool | None = None


class SortedPages(Experiment[Topped]):
    name = "sorted_pages"
    seeks = "order_differs"
    template = "ordering"
    phase = "read"
    calls = 6
    auxiliary = True
    transient = ("changed_meanwhile",)
    rivals: ClassVar = {
        "docs": predicts("a small page holds the first rows of a large one", small_page_is_the_top=True),
        "order_differs": predicts(
            "it holds other rows, twice, while the large page stays the same",
            small_page_is_the_top=False,
            second_look_agrees=True,
        ),
        "changed_meanwhile": predicts(
            "the listing changed during the reading", small_page_is_the_top=False, second_look_agrees=False
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            sorts = with_role(docs, operation, "sort") or with_role(docs, operation, "direction")
            for each in sorts if listing.size else ():
                yield self.check(operation, each.name, SORTS_CLAIM, pages.sorting(docs, operation, each))

    async def run(self, probe: Probe) -> None:
        few = max(2, probe.docs.promised(probe.check.operation, probe.listing.size, "minimum") or 0)
        rows = await sample(probe, at_least=few + 1)
        trials, name = await sort_trials(probe, rows), probe.check.name
        # A server may take another path when the direction is left to it.
        trials += [
            {"value": each["value"], "field": each["field"], "inputs": {name: each["inputs"][name]}, "descending": None}
            for each in trials
            if "turner" in each and not each["descending"]
        ]
        # Where the rows already go that way, sorting a page and sorting them all come to the same.
        telling = [each for each in trials if _may_move_rows(probe.docs, rows.listed, each)]
        telling.sort(key=lambda each: each["descending"] is not None)
        for trial in telling[: 1 if probe.is_canary and not probe.earlier else _TRIALS]:
            large = await walks.page(probe.aside(), rows.view, "large", trial["inputs"])
            if not _goes_by(probe.docs, large, trial):
                continue
            probe.seen.clear()
            probe.cite("large", *large.exchanges)
            probe.note(trial=trial)
            size = {str(probe.listing.size): _telling_size(rows.listed, large, few)}
            small = await walks.page(probe, rows.view, "small", trial["inputs"] | size)
            if not _is_top(small, large, trial["field"]):
                await walks.page(probe, rows.view, "large again", trial["inputs"])
                await walks.page(probe, rows.view, "small again", trial["inputs"] | size)
                return
        if not probe.notes:
            raise Inconclusive("no sort value was seen to order a large page")

    def observe(self, history: History) -> Topped:
        large, small, field = history.walk("large"), history.walk("small"), history.notes["trial"]["field"]
        if not (_goes_by(history.docs, large, history.notes["trial"]) and 0 < len(small.rows) < len(large.rows)):
            raise Inconclusive("no sorted page is longer than a small one")
        if _is_top(small, large, field):
            return Topped(True)
        return Topped(
            False, (large.ids, small.ids) == (history.walk("large again").ids, history.walk("small again").ids)
        )

    def extent(self, history: History, seen: Topped) -> str:
        return "a small page holds the first rows"

    def faults(self, history: History, seen: Topped, kind: str) -> Iterator[Fault]:
        trial = history.notes["trial"]
        observed = f"With {ticked(trial['value'])} a small page does not hold the first rows of the whole order."
        yield history.saw(ORDER_DIFFERS, observed, detail=orders_meant(history, [trial]))


def _may_move_rows(docs: Docs, plain: Walk, trial: Trial) -> bool:
    if len(set(_keys(plain.rows, trial["field"]))) < 2:
        return False
    return bool(trial["descending"]) not in (
        directions(docs, plain.listing.operation, plain.rows, trial["field"]) or ()
    )


@dataclass(frozen=True)
class Heeded:
    spelling_turns_a_field: bool
    some_field_changes_nothing: bool | None = None
    idle: tuple[str, ...] = ()


class AnyField(Experiment[Heeded]):
    """Where a sort lists no values, it should order by a field of the rows or refuse it."""

    name = "sort_by_any_field"
    seeks = "order_differs"
    template = "ordering"
    phase = "read"
    calls = 10
    auxiliary = True
    rivals: ClassVar = {
        "docs": predicts(
            "each field changes the order or is refused", spelling_turns_a_field=True, some_field_changes_nothing=False
        ),
        "order_differs": predicts(
            "a field in which rows differ gives the unsorted order both ways, while another is heeded",
            spelling_turns_a_field=True,
            some_field_changes_nothing=True,
        ),
        "wrong_guess": predicts("the docs do not say how to name a field in it", spelling_turns_a_field=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            for each in with_role(docs, operation, "sort"):
                if not docs.choices(operation, each.name, each.schema) and queries.leaves_sort_open(
                    docs, operation, each
                ):
                    yield self.check(operation, each.name, SORTS_CLAIM, pages.sorting(docs, operation, each))

    async def run(self, probe: Probe) -> None:
        rows, sort = await sample(probe), parameter_of(probe)
        spelling = await spelling_of(probe, rows, sort)
        if spelling is None:
            raise Inconclusive("the docs do not say how to name a field in it", "wrong_guess")
        before = await walks.page(probe, rows.view, "before")
        fields = [each for each in rows.fields if "." not in each]
        fields = queries.fields_mentioned(probe.docs, rows.view.operation, sort, fields) or fields
        fields = [each for each in fields if each != spelling.field and _differ(before.rows, each)][:_TRIALS]
        probe.note(control=spelling.field, fields=fields)
        for place, field in enumerate((spelling.field, *fields)):
            listed = await walks.page(probe, rows.view, f"down {place}", spelling.inputs(field, True))
            if not place or listed.ids == before.ids:
                await walks.page(probe, rows.view, f"up {place}", spelling.inputs(field, False))
        await walks.page(probe, rows.view, "after")

    def observe(self, history: History) -> Heeded:
        plain, notes = unchanged(history.walk("before"), history.walk("after")), history.notes
        for label, descending in (("up 0", False), ("down 0", True)):
            if directions(history.docs, history.check.operation, history.walk(label).rows, notes["control"]) != {
                descending
            }:
                return Heeded(False)

        def is_unsorted(label: str) -> bool:
            return history[label].ok and history.walk(label).ids == plain.ids

        idle = tuple(
            field
            for place, field in enumerate(notes["fields"], 1)
            if _differ(plain.rows, field) and is_unsorted(f"down {place}") and is_unsorted(f"up {place}")
        )
        return Heeded(True, bool(idle), idle)

    def extent(self, history: History, seen: Heeded) -> str:
        return f"for {len(history.notes['fields']) + 1} fields"

    def faults(self, history: History, seen: Heeded, kind: str) -> Iterator[Fault]:
        idle, control = ", ".join(map(ticked, seen.idle)), ticked(history.notes["control"])
        yield history.saw(ORDER_DIFFERS, f"Sorting by {idle} gets a success and changes nothing; {control} works.")


def _differ(rows: list[Json], field: str) -> bool:
    is_plain = not any(isinstance(dotted.get(row, field), dict | list) for row in rows)
    return is_plain and len(set(_keys(rows, field)) - {""}) > 1

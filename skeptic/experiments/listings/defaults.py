"""Leaving out a parameter of a listing does not act like its documented default."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.operations import Promise
from skeptic.contract.stated import pages as stated
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.sample import listings, parameter_of, sent_as, view_of, with_role
from skeptic.experiments.listings.sort_spelling import directions
from skeptic.kinds.default_differs import DEFAULT_DIFFERS
from skeptic.rig import walks


def default_claim(promise: Promise) -> str:
    return f"Its default is {ticked(json.dumps(promise.value))}."


@dataclass(frozen=True)
class Sized:
    page_holds_the_default: bool
    sending_it_gives_another_count: bool | None
    page_is_short_for_lack_of_rows: bool
    count: int
    available: int


_OTHER_SIZE = {"page_holds_the_default": False, "sending_it_gives_another_count": True}


class DefaultSize(Experiment[Sized]):
    name = "default_size"
    seeks = "default_differs"
    template = "boundary"
    phase = "read"
    bulk = True
    calls = 2
    rivals: ClassVar = {
        "docs": predicts("with no size given, the page holds the default number of rows", page_holds_the_default=True),
        "default_differs": predicts(
            "it holds more, or fewer while a larger page shows that more exist",
            **_OTHER_SIZE,
            page_is_short_for_lack_of_rows=False,
        ),
        "few_rows": predicts(
            "it holds fewer, and so does a larger page",
            page_holds_the_default=False,
            sending_it_gives_another_count=False,
        ).otherwise(**_OTHER_SIZE, page_is_short_for_lack_of_rows=True),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            size = docs.input(operation, listing.size)
            if size and (promise := stated.default(docs, operation, size.name, size.schema)) and promise.value > 0:
                yield self.check(operation, size.name, default_claim(promise), promise)

    async def run(self, probe: Probe) -> None:
        view = await view_of(probe)
        await walks.page(probe, view, "large")
        if len((await walks.page(probe, view, "omitted", {probe.check.name: ABSENT})).rows) != probe.check.value:
            await walks.page(probe, view, "explicit", {probe.check.name: probe.check.value})

    def observe(self, history: History) -> Sized:
        count, available = len(history.walk("omitted").rows), len(history.walk("large").rows)
        default = history.check.value
        is_other = None if count == default else count != len(history.walk("explicit").rows)
        return Sized(count == default, is_other, available <= count < default, count, available)

    def extent(self, history: History, seen: Sized) -> str:
        return f"a page of {seen.count} rows"

    def faults(self, history: History, seen: Sized, kind: str) -> Iterator[Fault]:
        default, count = history.check.value, seen.count
        if count >= seen.available:
            yield history.saw(
                DEFAULT_DIFFERS,
                f"Without it more than {default} rows come back.",
                detail=DEFAULT_DIFFERS.detail(default=default, location="query"),
            )
        else:
            yield history.saw(
                DEFAULT_DIFFERS,
                f"Without it {count} rows come back.",
                count,
                detail=DEFAULT_DIFFERS.detail(default=default, location="query", actual=count),
            )

    def reason(self, history: History, seen: Sized, rival: str) -> str:
        return f"it needs more than {history.check.value} rows that one page can hold"


@dataclass(frozen=True)
class Listed:
    sending_it_lists_the_same: bool
    another_value_lists_otherwise: bool | None = None
    rows_stay_the_same: bool | None = None
    parameter_sets_the_order: bool | None = None
    sort_keys_come_in_another_order: bool | None = None
    other_rows_are_listed: bool | None = None


_UNLIKE = {"sending_it_lists_the_same": False, "rows_stay_the_same": True}
_OF_ORDER = _UNLIKE | {"parameter_sets_the_order": True}
_OF_ROWS = _UNLIKE | {"parameter_sets_the_order": False}


class DefaultInput(Experiment[Listed]):
    name = "default_input"
    seeks = "default_differs"
    template = "flag_discovery"
    phase = "read"
    transient = ("changed_meanwhile",)
    rivals: ClassVar = {
        "docs": predicts(
            "leaving it out lists the same as sending the default, and another value lists something else",
            sending_it_lists_the_same=True,
            another_value_lists_otherwise=True,
        ).otherwise(**_OF_ROWS, other_rows_are_listed=False),
        "default_differs": predicts(
            "leaving it out lists something else than sending the default, twice alike",
            **_OF_ROWS,
            other_rows_are_listed=True,
        ).otherwise(**_OF_ORDER, sort_keys_come_in_another_order=True),
        "changed_meanwhile": predicts(
            "the listing changed during the reading", sending_it_lists_the_same=False, rows_stay_the_same=False
        ),
        "rows_alike": predicts(
            "no row tells its values apart", sending_it_lists_the_same=True, another_value_lists_otherwise=False
        ),
        "ties": predicts(
            "the two orders differ, but perhaps only among rows that tie",
            **_OF_ORDER,
            sort_keys_come_in_another_order=False,
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            for each in with_role(docs, operation, "filter", "flag", "sort", "direction"):
                if not each.required and (promise := stated.default(docs, operation, each.name, each.schema)):
                    yield self.check(operation, each.name, default_claim(promise), promise)

    async def run(self, probe: Probe) -> None:
        view, parameter, default = await view_of(probe), parameter_of(probe), probe.check.value
        omitted = await walks.walk(probe, view, "omitted", pages=3)
        explicit = await walks.walk(probe, view, "explicit", {parameter.name: default}, pages=3)
        if omitted.ids != explicit.ids:
            await walks.walk(probe, view, "omitted again", pages=3)
            return
        legal = (
            [True, False]
            if type(default) is bool
            else probe.docs.choices(view.operation, parameter.name, parameter.schema)
        )
        for place, other in enumerate([each for each in legal if each != default][:3]):
            listed = await walks.walk(
                probe, view, f"other {place}", {parameter.name: sent_as(parameter, other)}, pages=3
            )
            if listed.ids != omitted.ids:
                break

    def observe(self, history: History) -> Listed:
        omitted, explicit = history.walk("omitted"), history.walk("explicit")
        if omitted.ids == explicit.ids:
            is_told = any(history.walk(label).ids != omitted.ids for label in history.rounds("other"))
            return Listed(sending_it_lists_the_same=True, another_value_lists_otherwise=is_told)
        orders = roles.role_of(parameter_of(history), history.listing) in ("sort", "direction")
        can_compare = orders and omitted.rows
        return Listed(
            sending_it_lists_the_same=False,
            rows_stay_the_same=omitted.ids == history.walk("omitted again").ids,
            parameter_sets_the_order=orders,
            sort_keys_come_in_another_order=self._is_reordered(history, omitted.rows, explicit.rows)
            if can_compare
            else None,
            other_rows_are_listed=set(omitted.ids) != set(explicit.ids),
        )

    def extent(self, history: History, seen: Listed) -> str:
        return "the same rows in the same order" if seen.sending_it_lists_the_same else "the same rows"

    def faults(self, history: History, seen: Listed, kind: str) -> Iterator[Fault]:
        how = "the rows come in another order" if seen.parameter_sets_the_order else "other rows are listed"
        yield history.saw(
            DEFAULT_DIFFERS,
            f"Without it {how}.",
            detail=DEFAULT_DIFFERS.detail(default=history.check.value, location="query"),
        )

    @staticmethod
    def _is_reordered(history: History, omitted: list[Json], explicit: list[Json]) -> bool:
        """Whether the sort keys themselves come in another order."""
        operation, names = history.check.operation, [path for path, _ in dotted.leaves(omitted[0], depth=2)]
        sorts = [
            history.docs.promised(operation, each.name, "default")
            for each in with_role(history.docs, operation, "sort")
        ]
        fields = [
            f
            for value in sorts
            if isinstance(value, str)
            for f in roles.fields_named(roles.sort_meaning(value, [])[0], names)
        ]
        if not sorts:  # a direction alone: some time runs one way without it, and the other way with it
            times = [name for name in names if compare.instant(dotted.get(omitted[0], name))]
            ways = [[directions(history.docs, operation, rows, name) for rows in (omitted, explicit)] for name in times]
            return any(first and second and not first & second for first, second in ways)
        return len(fields) == 1 and [dotted.get(r, fields[0]) for r in omitted] != [
            dotted.get(r, fields[0]) for r in explicit
        ]

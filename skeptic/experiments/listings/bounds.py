"""A documented range edge is inclusive where exclusive was promised, or the reverse, or has another unit."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.operations import Parameter, Promise
from skeptic.core.predictions import Value, predicts
from skeptic.english import naming
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, declared
from skeptic.experiments.listings.sample import (
    Sample,
    lacks,
    listings,
    parameter_of,
    sample,
    steady,
    walk_to,
    with_role,
)
from skeptic.experiments.listings.scales import DAY, MICRO, NANO, Scale, fields_alike, ordered_fields
from skeptic.kinds.bound_differs import BOUND_DIFFERS
from skeptic.kinds.parameter_ignored import PARAMETER_IGNORED
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive

_GUESSES = 4
_DROPS_NONE: dict[str, Value] = {"rows_are_dropped": False, "scaled_bound_drops_rows": False}
_OTHER_WAY: dict[str, Value] = {"bounds_either_side_work": True, "edge_acts_as_stated": False}
_OPERATORS = {"gte": "inclusive", "lte": "inclusive", "gt": "exclusive", "lt": "exclusive"}


@dataclass(frozen=True)
class Bounded:
    rows_are_dropped: bool
    scaled_bound_drops_rows: bool | None = None
    every_row_stays: bool | None = None
    far_bound_drops_rows: bool | None = None


class BoundEffect(Experiment[Bounded]):
    name = "bound_effect"
    seeks = "bound_differs"
    template = "boundary"
    phase = "read"
    rivals: ClassVar = {
        "docs": predicts(
            "a bound beyond every row lists none of them, and one short of every row lists them all",
            rows_are_dropped=True,
        ),
        "parameter_ignored": predicts(
            "a bound beyond every row lists them all", **_DROPS_NONE, every_row_stays=True, far_bound_drops_rows=False
        ),
        "bound_differs": predicts(
            "it acts as documented only when its value is scaled by a thousand",
            rows_are_dropped=False,
            scaled_bound_drops_rows=True,
        ),
        "other_field": predicts(
            "it changes the listing, but not by the field that it seems to name", **_DROPS_NONE, every_row_stays=False
        ).otherwise(**_DROPS_NONE, every_row_stays=True, far_bound_drops_rows=True),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            for each in with_role(docs, operation, "range"):
                promise = declared(operation, each.name, "effective", each.pointer)
                yield self.check(operation, each.name, "It bounds the rows that are listed.", promise)

    async def run(self, probe: Probe) -> None:
        rows = await sample(probe)
        scale = Scale(probe, rows)
        first = rows.listed.pages[0]
        seen = [value for row in first for field in scale.fields if (value := scale.of(row, field)) is not None]
        if not seen:
            raise Inconclusive("no row on the first page has a value for it")
        probe.private = True
        margin = 2 * DAY if scale.is_time else 0
        edges = (max(seen) + margin, min(seen) - margin)
        tight, loose = edges if scale.side == "lower" else edges[::-1]
        if not scale.is_time and max(seen) == min(seen):
            raise Inconclusive("every row has the same value")
        probe.note(field=scale.field, side=scale.side, unit=scale.unit)
        before = await walks.page(probe, rows.view, "before")
        for name, factor in (("", 1), (" scaled", {"seconds": 1000, "milliseconds": 0.001}.get(scale.unit))):
            if factor:
                narrow = await walks.page(probe, rows.view, "tight" + name, scale.input(tight, factor))
                wide = await walks.page(probe, rows.view, "loose" + name, scale.input(loose, factor))
                probe.note(factor=factor)
                if set(wide.ids) & set(before.ids) - set(narrow.ids):
                    break
        else:
            for place, bound in enumerate(dict.fromkeys(scale.beyond(first))):
                await walks.page(probe, rows.view, f"beyond {place}", scale.input(bound))
        await walks.page(probe, rows.view, "after")

    def observe(self, history: History) -> Bounded:
        lasting = set(steady(history.walk("before"), history.walk("after")))

        def drops(suffix: str) -> bool:
            return bool(set(history.walk("loose" + suffix).ids) & lasting - set(history.walk("tight" + suffix).ids))

        if drops(""):
            return Bounded(True)
        is_taken = history.all("tight scaled") and history["tight scaled"].ok and history["loose scaled"].ok
        if is_taken and drops(" scaled"):
            return Bounded(False, True)
        if not (lasting and lasting <= set(history.walk("tight").ids) & set(history.walk("loose").ids)):
            return Bounded(False, False, every_row_stays=False)
        far = (history.walk(label) for label in history.rounds("beyond") if history[label].ok)
        return Bounded(False, False, True, far_bound_drops_rows=any(lasting - set(each.ids) for each in far))

    def extent(self, history: History, seen: Bounded) -> str:
        return "rows beyond it are left out"

    def faults(self, history: History, seen: Bounded, kind: str) -> Iterator[Fault]:
        notes = history.notes
        field, side, inclusive = notes["field"], notes["side"], _inclusive(history)
        if kind == "parameter_ignored":
            yield history.saw(
                PARAMETER_IGNORED,
                "Rows beyond it are listed all the same.",
                detail=PARAMETER_IGNORED.detail(role="range", field=field, side=side, inclusive=inclusive),
            )
        else:
            actual = "milliseconds" if notes["unit"] == "seconds" else "seconds"
            yield history.saw(
                BOUND_DIFFERS,
                f"It counts {actual}.",
                claim=f"It counts {notes['unit']}.",
                detail=BOUND_DIFFERS.detail(field=field, side=side, inclusive=inclusive, factor=notes["factor"]),
            )

    def reason(self, history: History, seen: Bounded, rival: str) -> str:
        if seen.far_bound_drops_rows:
            return "it bounds the listing, but not by the field that it seems to name"
        return super().reason(history, seen, rival)


def _edge(docs: Docs, operation: str, parameter: Parameter) -> Promise | None:
    stated = docs.promise(operation, parameter.name, "inclusive") or docs.promise(
        operation, parameter.name, "exclusive"
    )
    by_name = _OPERATORS.get(naming.words(parameter.name)[-1])
    return stated or (declared(operation, parameter.name, by_name, parameter.pointer) if by_name else None)


def _inclusive(history: History) -> bool | None:
    promise = _edge(history.docs, history.check.operation, parameter_of(history))
    return promise.type == "inclusive" if promise else None


@dataclass(frozen=True)
class Edge:
    bounds_either_side_work: bool
    edge_acts_as_stated: bool | None = None
    edge_lies_at_another_field: bool | None = None
    finer_bounds: str | None = None  # what bounds within the last digit shown do


class BoundEdge(Experiment[Edge]):
    name = "bound_edge"
    seeks = "bound_differs"
    template = "boundary"
    phase = "read"
    calls = 6
    rivals: ClassVar = {
        "docs": predicts(
            "a row exactly on the bound is listed, or left out, as documented",
            bounds_either_side_work=True,
            edge_acts_as_stated=True,
        ),
        "bound_differs": predicts(
            "it is treated the other way, while bounds just either side of it work",
            **_OTHER_WAY,
            edge_lies_at_another_field=False,
            finer_bounds=("needless", "refused", "alike"),
        ),
        "hidden_fraction": predicts(
            "the row's time may have a fraction that replies leave out",
            **_OTHER_WAY,
            edge_lies_at_another_field=False,
            finer_bounds=("unlike", "impossible"),
        ),
        "other_field": predicts(
            "it may bound another field of the row, whose value is close by",
            **_OTHER_WAY,
            edge_lies_at_another_field=True,
        ),
        "no_bounding": predicts("bounds either side of a row do not keep and drop it", bounds_either_side_work=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            for each in with_role(docs, operation, "range"):
                if promise := _edge(docs, operation, each):
                    yield self.check(operation, each.name, f"The bound is {promise.type}.", promise)

    async def run(self, probe: Probe) -> None:
        """Where the docs name no one field, each is tried: only the right one keeps and drops a row by one step."""
        rows, parameter = await sample(probe, at_least=1), parameter_of(probe)
        kinds = ordered_fields(parameter, rows)
        fields = roles.range_fields(parameter, kinds) or fields_alike(
            kinds, "number" if roles.is_numeric(parameter) else "time"
        )
        if len(fields) == 1:
            await self._try(probe, rows, Scale(probe, rows, fields[0]), [])
            return
        for field in fields[:_GUESSES]:
            probe.seen.clear()
            probe.notes.clear()
            with contextlib.suppress(Inconclusive):
                if await self._try(probe, rows, Scale(probe, rows, field), fields):
                    return
        raise Inconclusive("the docs do not say which field it bounds")

    @staticmethod
    async def _try(probe: Probe, rows: Sample, scale: Scale, rivals: list[str]) -> bool:
        # Near the end that the bound keeps, so that the listings are short.
        usable = [each for each in scale.rows[:: -scale.inward] if scale.has_room(each)]
        if not usable:
            raise Inconclusive("no row has a value with a legal bound on both sides")
        usable = [each for each in usable if scale.can_send(scale.of(each) or Fraction(0))]
        if not usable:
            raise Inconclusive("it cannot be sent with every digit that a row has")
        usable = [*usable[1:], usable[0]] if len(usable) > 2 else usable
        row = next((each for each in usable[:_GUESSES] if not scale.neighbours(each)), usable[0])
        value, identity = scale.of(row) or Fraction(0), rows.identity(row)
        if any(0 < abs((scale.of(row, other) or value) - value) <= scale.step for other in rivals):
            raise Inconclusive("two fields that it may bound are too close to tell apart")
        is_inclusive = probe.check.promise == "inclusive"
        if scale.in_days and not scale.has_days and not (is_inclusive and 6 <= value % DAY / 3600 <= 18):
            raise Inconclusive("a day is not exactly on any row's time")
        probe.note(row=identity, field=scale.field, side=scale.side)
        wide = await walk_to(probe, rows, "wide", scale.input(value - scale.inward * scale.step), identity)
        narrow = await walk_to(probe, rows, "narrow", scale.input(value + scale.inward * scale.step), identity)
        if identity not in wide.ids or identity in narrow.ids:
            return False
        edge = await walk_to(probe, rows, "edge", scale.input(value), identity)
        if (identity in edge.ids) == is_inclusive:
            return True
        # A bound that acts on a slightly later or earlier field looks like this fault. One between them tells.
        is_late = (identity in edge.ids) == (scale.side == "lower")
        if near := [each - value for each in scale.neighbours(row) if (each > value) == is_late]:
            between = value + min(near, key=abs) / 2
            between = between // MICRO * MICRO if scale.is_time else between
            if scale.in_days or (between > value) != is_late or between == value or not scale.can_send(between):
                raise Inconclusive("two fields that it may bound are too close to tell apart")
            await walk_to(probe, rows, "between", scale.input(between), identity)
        # So does a time that the server set and holds with more digits than replies show.
        is_ours = any(scale.field == path.rpartition(".")[2] for path in _written(probe)) and not probe.private
        shown = next((unit for unit in (1, 1000 * MICRO, MICRO) if value % unit == 0), None)
        if scale.is_time and shown and not (is_ours or scale.in_days or scale.has_days) and is_late:
            probe.note(fraction=True)
            if not scale.is_number:
                least = NANO if shown == MICRO else MICRO
                await walk_to(probe, rows, "just after", scale.input(value + least), identity)
                await walk_to(probe, rows, "almost next", scale.input(value + shown - least), identity)
        return True

    def observe(self, history: History) -> Edge:
        wide, identity = history.walk("wide"), history.notes["row"]
        if identity not in wide.ids or not lacks(history.walk("narrow"), wide, identity):
            return Edge(False)
        is_listed = not lacks(history.walk("edge"), wide, identity)
        if is_listed == (history.check.promise == "inclusive"):
            return Edge(True, True)
        if history.all("between") and lacks(history.walk("between"), wide, identity) != is_listed:
            return Edge(True, False, edge_lies_at_another_field=True)
        return Edge(True, False, False, _finer_bounds(history, identity))

    def extent(self, history: History, seen: Edge) -> str:
        return f"a row on the bound is {'listed' if history.check.promise == 'inclusive' else 'left out'}"

    def faults(self, history: History, seen: Edge, kind: str) -> Iterator[Fault]:
        notes, is_inclusive = history.notes, history.check.promise == "inclusive"
        observed = f"A row exactly on the bound is {'left out' if is_inclusive else 'listed'}."
        yield history.saw(
            BOUND_DIFFERS,
            observed,
            detail=BOUND_DIFFERS.detail(field=notes["field"], side=notes["side"], inclusive=is_inclusive),
        )


def _finer_bounds(history: History, identity: str) -> str:
    if not history.notes.get("fraction"):
        return "needless"
    if not history.all("just after"):
        return "impossible"
    # A server that refuses a finer bound has no finer time to hide.
    if history["just after"].rejected:
        return "refused"
    # With a hidden fraction the row would lie between these two bounds, and they would disagree.
    first, last = (identity in history.walk(label).ids for label in ("just after", "almost next"))
    return "alike" if first == last else "unlike"


def _written(probe: Probe) -> list[str]:
    create = probe.resource.create
    return list(probe.docs.form(create)) if create else []

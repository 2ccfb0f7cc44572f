"""A documented range edge is inclusive where exclusive was promised, or the reverse, or has another unit."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.model.forms import Field
from skeptic.contract.operations import Parameter, Promise
from skeptic.core import compare, dotted
from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, holds
from skeptic.experiments.listings.filters import ignored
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
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive
from skeptic.rig.values import text_shape, write_time

_DAY = 86_400
_GUESSES = 4
_FAR = 3650 * _DAY
_MICRO, _NANO = Fraction(1, 10**6), Fraction(1, 10**9)
_OPERATORS = {"gte": "inclusive", "lte": "inclusive", "gt": "exclusive", "lt": "exclusive"}


def _is_number(parameter: Parameter) -> bool:
    return parameter.schema.type in ("integer", "number") or bool(parameter.schema.places)


def _ordered(parameter: Parameter, rows: Sample) -> dict[str, str]:
    """The fields that a parameter of this type could bound, and whether each is a time or a number."""
    kinds = {}
    for path in rows.fields:
        value = next((v for row in rows.pool if (v := dotted.get(row, path)) not in (None, dotted.ABSENT)), None)
        if compare.instant(value):
            kinds[path] = "time"
        elif compare.number(value) is not None and _is_number(parameter):
            kinds[path] = "number"
    return kinds


def _alike(kinds: dict[str, str], wanted: str) -> list[str]:
    return [path for path, kind in kinds.items() if kind == wanted and naming.words(path)[-1:] != ("id",)]


class _Scale:
    """Turns the value of a row's field into a value of the parameter."""

    def __init__(self, probe: Probe, rows: Sample, guess: str | None = None) -> None:
        self.parameter = parameter = parameter_of(probe)
        self.side = roles.side_of(parameter)
        self.inward = 1 if self.side == "lower" else -1
        self.is_number = _is_number(parameter)
        self.unit = probe.docs.promised(rows.view.operation, parameter.name, "unit")
        kinds = _ordered(parameter, rows)
        self.fields = [guess] if guess else roles.range_fields(parameter, kinds)
        if not self.fields:
            raise Inconclusive("the docs do not say which field it bounds")
        self.field, self.is_time = self.fields[0], kinds[self.fields[0]] == "time"
        self.alike = _alike(kinds, kinds[self.field])
        if self.is_time and self.is_number and self.unit not in ("seconds", "milliseconds"):
            raise Inconclusive("the docs do not say in which unit it counts time")
        self.rows = sorted((row for row in rows.pool if self.of(row) is not None), key=lambda row: self.of(row) or 0)
        self.has_days = self.is_time and len(dotted.get(self.rows[0], self.field)) == 10
        shape = text_shape(Field(parameter.name, parameter.schema, required=False))
        self.in_days = shape == "date" or (shape != "date-time" and self.has_days and not self.is_number)
        self.step = 2 * _DAY if self.in_days or self.has_days else 2 if self.is_time else 1

    def of(self, row: Json, field: str | None = None) -> Fraction | None:
        return compare.exact(dotted.get(row, field or self.field))

    def has_room(self, row: Json) -> bool:
        value, low, high = self.of(row) or 0, self.parameter.schema.minimum, self.parameter.schema.maximum
        low = 0 if self.parameter.schema.places else low
        return self.is_time or (
            (low is None or value - self.step >= low) and (high is None or value + self.step <= high)
        )

    def can_send(self, magnitude: Fraction) -> bool:
        """Whether the parameter has room for every digit of it."""
        if self.is_time and self.is_number:
            return (magnitude * (1000 if self.unit == "milliseconds" else 1)).denominator == 1
        if self.is_time:
            return (magnitude / _NANO).denominator == 1
        is_whole = self.parameter.schema.type != "integer" or magnitude.denominator == 1
        return is_whole and compare.exact(self.input(magnitude)[self.parameter.name]) == magnitude

    def neighbours(self, row: Json) -> list[Fraction]:
        """The row's other values that lie so near that bounds a step away cannot tell them from this one."""
        value, others = self.of(row) or 0, (self.of(row, field) for field in self.alike)
        return [each for each in others if each is not None and 0 < abs(each - value) <= self.step]

    def beyond(self, rows: list[Json]) -> list[Fraction]:
        """Bounds that leave out these rows whichever of their fields it acts on, and even if it is one not shown."""
        values = [value for row in rows for field in (*self.fields, *self.alike) if (value := self.of(row, field))]
        is_lower, schema = self.side == "lower", self.parameter.schema
        edge = max(values, key=lambda each: each * self.inward, default=Fraction(0))
        if self.is_time:
            moments = (edge + self.inward * gap for gap in (2 * _DAY, _FAR))
            return [min(max(each, Fraction(_DAY)), Fraction(20 * _FAR)) for each in moments]
        stated = compare.exact(schema.maximum if is_lower else schema.minimum)
        last = stated if stated is not None else edge + 10**6 if is_lower else min(edge, Fraction(0))
        return [min(edge + self.inward, last, key=lambda each: each * self.inward), last]

    def input(self, magnitude: Fraction, factor: float = 1) -> dict[str, Json]:
        if places := self.parameter.schema.places:
            return {self.parameter.name: f"{float(magnitude):.{places}f}"}
        if self.is_number:
            value = magnitude * Fraction(str(factor)) * (1000 if self.is_time and self.unit == "milliseconds" else 1)
            return {self.parameter.name: int(value) if value == int(value) or self.is_time else float(value)}
        seconds, nanos = divmod(magnitude // _NANO, 10**9)
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds, microseconds=nanos // 1000)
        if self.in_days or nanos % 1000 == 0:
            return {self.parameter.name: write_time(moment, "date" if self.in_days else "date-time")}
        return {self.parameter.name: f"{moment:%Y-%m-%dT%H:%M:%S}.{nanos:09d}Z"}


class BoundEffect(Experiment[object]):
    name = "bound_effect"
    seeks = "bound_differs"
    template = "boundary"
    phase = "read"
    rivals: ClassVar = {
        "docs": "a bound beyond every row lists none of them, and one short of every row lists them all",
        "parameter_ignored": "a bound beyond every row lists them all",
        "bound_differs": "it acts as documented only when its value is scaled by a thousand",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            for each in with_role(docs, operation, "range"):
                promise = declared(operation, each.name, "effective", each.pointer)
                yield self.check(operation, each.name, "It bounds the rows that are listed.", promise)

    async def run(self, probe: Probe) -> None:
        rows = await sample(probe)
        scale = _Scale(probe, rows)
        first = rows.listed.pages[0]
        seen = [value for row in first for field in scale.fields if (value := scale.of(row, field)) is not None]
        if not seen:
            raise Inconclusive("no row on the first page has a value for it")
        probe.private = True
        margin = 2 * _DAY if scale.is_time else 0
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

    def judge(self, history: History) -> Verdict:
        lasting, notes = set(steady(history.walk("before"), history.walk("after"))), history.notes

        def drops(suffix: str) -> bool:
            return bool(set(history.walk("loose" + suffix).ids) & lasting - set(history.walk("tight" + suffix).ids))

        if drops(""):
            return holds("rows beyond it are left out")
        detail = {"field": notes["field"], "side": notes["side"], "inclusive": _inclusive(history)}
        if (
            history.all("tight scaled")
            and history["tight scaled"].ok
            and history["loose scaled"].ok
            and drops(" scaled")
        ):
            actual = "milliseconds" if notes["unit"] == "seconds" else "seconds"
            claim, detail = f"It counts {notes['unit']}.", detail | {"factor": notes["factor"]}
            return history.differs("bound_differs", f"It counts {actual}.", claim=claim, detail=detail)
        if lasting and lasting <= set(history.walk("tight").ids) and lasting <= set(history.walk("loose").ids):
            if any(history[label].ok and lasting - set(history.walk(label).ids) for label in history.rounds("beyond")):
                raise Inconclusive("it bounds the listing, but not by the field that it seems to name")
            return ignored(history, "Rows beyond it are listed all the same.", role="range", **detail)
        raise Inconclusive("it changes the listing, but not by the field that it seems to name")


def _edge(docs: Docs, operation: str, parameter: Parameter) -> Promise | None:
    stated = docs.promise(operation, parameter.name, "inclusive") or docs.promise(
        operation, parameter.name, "exclusive"
    )
    by_name = _OPERATORS.get(naming.words(parameter.name)[-1])
    return stated or (declared(operation, parameter.name, by_name, parameter.pointer) if by_name else None)


def _inclusive(history: History) -> bool | None:
    promise = _edge(history.docs, history.check.operation, parameter_of(history))
    return promise.type == "inclusive" if promise else None


class BoundEdge(Experiment[object]):
    name = "bound_edge"
    seeks = "bound_differs"
    template = "boundary"
    phase = "read"
    calls = 6
    rivals: ClassVar = {
        "docs": "a row exactly on the bound is listed, or left out, as documented",
        "bound_differs": "it is treated the other way, while bounds just either side of it work",
        "hidden_fraction": "the row's time has a fraction that replies leave out, so it is not on the bound",
        "other_field": "it acts on another field close by, so a bound between the two changes nothing",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            for each in with_role(docs, operation, "range"):
                if promise := _edge(docs, operation, each):
                    yield self.check(operation, each.name, f"The bound is {promise.type}.", promise)

    async def run(self, probe: Probe) -> None:
        """Where the docs name no one field, each is tried: only the right one keeps and drops a row by one step."""
        rows, parameter = await sample(probe, at_least=1), parameter_of(probe)
        kinds = _ordered(parameter, rows)
        fields = roles.range_fields(parameter, kinds) or _alike(kinds, "number" if _is_number(parameter) else "time")
        if len(fields) == 1:
            await self._try(probe, rows, _Scale(probe, rows, fields[0]), [])
            return
        for field in fields[:_GUESSES]:
            probe.seen.clear()
            probe.notes.clear()
            with contextlib.suppress(Inconclusive):
                if await self._try(probe, rows, _Scale(probe, rows, field), fields):
                    return
        raise Inconclusive("the docs do not say which field it bounds")

    @staticmethod
    async def _try(probe: Probe, rows: Sample, scale: _Scale, rivals: list[str]) -> bool:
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
        if scale.in_days and not scale.has_days and not (is_inclusive and 6 <= value % _DAY / 3600 <= 18):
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
            between = between // _MICRO * _MICRO if scale.is_time else between
            if scale.in_days or (between > value) != is_late or between == value or not scale.can_send(between):
                raise Inconclusive("two fields that it may bound are too close to tell apart")
            await walk_to(probe, rows, "between", scale.input(between), identity)
        # So does a time that the server set and holds with more digits than replies show.
        is_ours = any(scale.field == path.rpartition(".")[2] for path in _written(probe)) and not probe.private
        shown = next((unit for unit in (1, 1000 * _MICRO, _MICRO) if value % unit == 0), None)
        if scale.is_time and shown and not (is_ours or scale.in_days or scale.has_days) and is_late:
            probe.note(fraction=True)
            if not scale.is_number:
                least = _NANO if shown == _MICRO else _MICRO
                await walk_to(probe, rows, "just after", scale.input(value + least), identity)
                await walk_to(probe, rows, "almost next", scale.input(value + shown - least), identity)
        return True

    def judge(self, history: History) -> Verdict:
        wide, identity, notes = history.walk("wide"), history.notes["row"], history.notes
        if identity not in wide.ids or not lacks(history.walk("narrow"), wide, identity):
            raise Inconclusive("bounds either side of a row do not keep and drop it")
        is_listed, is_inclusive = not lacks(history.walk("edge"), wide, identity), history.check.promise == "inclusive"
        if is_listed == is_inclusive:
            return holds(f"a row on the bound is {'listed' if is_listed else 'left out'}")
        if history.all("between") and lacks(history.walk("between"), wide, identity) != is_listed:
            raise Inconclusive("it may bound another field of the row, whose value is close by", "other_field")
        # A server that refuses a finer bound has no finer time to hide.
        if notes.get("fraction") and not (history.all("just after") and history["just after"].rejected):
            shown = [
                identity in history.walk(label).ids for label in ("just after", "almost next") if history.all(label)
            ]
            # With a hidden fraction the row would lie between these two bounds, and they would disagree.
            if len(set(shown)) != 1:
                raise Inconclusive("the row's time may have a fraction that replies leave out", "hidden_fraction")
        observed = f"A row exactly on the bound is {'listed' if is_listed else 'left out'}."
        detail = {"field": notes["field"], "side": notes["side"], "inclusive": is_inclusive}
        return history.differs("bound_differs", observed, detail=detail)


def _written(probe: Probe) -> list[str]:
    create = probe.resource.create
    return list(probe.docs.form(create)) if create else []

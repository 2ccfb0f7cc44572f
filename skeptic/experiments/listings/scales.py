"""Which field a range parameter bounds, and how a value of that field is sent as a bound."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from fractions import Fraction

from skeptic.contract.model import roles
from skeptic.contract.model.forms import Field
from skeptic.contract.operations import Parameter
from skeptic.core import compare, dotted
from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.experiments.checks import Probe
from skeptic.experiments.listings.sample import (
    Sample,
    parameter_of,
)
from skeptic.rig.session import Inconclusive
from skeptic.rig.values import text_shape, write_time

DAY = 86_400
_FAR = 3650 * DAY
MICRO, NANO = Fraction(1, 10**6), Fraction(1, 10**9)


def ordered_fields(parameter: Parameter, rows: Sample) -> dict[str, str]:
    """The fields that a parameter of this type could bound, and whether each is a time or a number."""
    kinds = {}
    for path in rows.fields:
        value = next((v for row in rows.pool if (v := dotted.get(row, path)) not in (None, dotted.ABSENT)), None)
        if compare.instant(value):
            kinds[path] = "time"
        elif compare.number(value) is not None and roles.is_numeric(parameter):
            kinds[path] = "number"
    return kinds


def fields_alike(kinds: dict[str, str], wanted: str) -> list[str]:
    return [path for path, kind in kinds.items() if kind == wanted and naming.words(path)[-1:] != ("id",)]


class Scale:
    """Turns the value of a row's field into a value of the parameter."""

    def __init__(self, probe: Probe, rows: Sample, guess: str | None = None) -> None:
        self.parameter = parameter = parameter_of(probe)
        self.side = roles.side_of(parameter)
        self.inward = 1 if self.side == "lower" else -1
        self.is_number = roles.is_numeric(parameter)
        self.unit = probe.docs.promised(rows.view.operation, parameter.name, "unit")
        kinds = ordered_fields(parameter, rows)
        self.fields = [guess] if guess else roles.range_fields(parameter, kinds)
        if not self.fields:
            raise Inconclusive("the docs do not say which field it bounds")
        self.field, self.is_time = self.fields[0], kinds[self.fields[0]] == "time"
        self.alike = fields_alike(kinds, kinds[self.field])
        if self.is_time and self.is_number and self.unit not in ("seconds", "milliseconds"):
            raise Inconclusive("the docs do not say in which unit it counts time")
        self.rows = sorted((row for row in rows.pool if self.of(row) is not None), key=lambda row: self.of(row) or 0)
        self.has_days = self.is_time and len(dotted.get(self.rows[0], self.field)) == 10
        shape = text_shape(Field(parameter.name, parameter.schema, required=False))
        self.in_days = shape == "date" or (shape != "date-time" and self.has_days and not self.is_number)
        self.step = 2 * DAY if self.in_days or self.has_days else 2 if self.is_time else 1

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
            return (magnitude / NANO).denominator == 1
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
            moments = (edge + self.inward * gap for gap in (2 * DAY, _FAR))
            return [min(max(each, Fraction(DAY)), Fraction(20 * _FAR)) for each in moments]
        stated = compare.exact(schema.maximum if is_lower else schema.minimum)
        last = stated if stated is not None else edge + 10**6 if is_lower else min(edge, Fraction(0))
        return [min(edge + self.inward, last, key=lambda each: each * self.inward), last]

    def input(self, magnitude: Fraction, factor: float = 1) -> dict[str, Json]:
        if places := self.parameter.schema.places:
            return {self.parameter.name: f"{float(magnitude):.{places}f}"}
        if self.is_number:
            value = magnitude * Fraction(str(factor)) * (1000 if self.is_time and self.unit == "milliseconds" else 1)
            return {self.parameter.name: int(value) if value == int(value) or self.is_time else float(value)}
        seconds, nanos = divmod(magnitude // NANO, 10**9)
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds, microseconds=nanos // 1000)
        if self.in_days or nanos % 1000 == 0:
            return {self.parameter.name: write_time(moment, "date" if self.in_days else "date-time")}
        return {self.parameter.name: f"{moment:%Y-%m-%dT%H:%M:%S}.{nanos:09d}Z"}

"""A value is stored changed (rounded, cased, trimmed, nulled, zone dropped), with a success."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta, timezone
from typing import ClassVar

from skeptic.contract.model.forms import Field
from skeptic.contract.stated import writes as stated
from skeptic.core import compare
from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.experiments.checks import Probe
from skeptic.experiments.writes import outcomes
from skeptic.experiments.writes.round_trip import RoundTrip, Variant
from skeptic.rig.session import Inconclusive
from skeptic.rig.values import Values, text_shape, write_time

_CLAIMS = {
    "case": "Letters are stored in the case in which they are sent.",
    "spaces": "Text is stored as it is sent.",
    "symbols": "Any character can be stored.",
    "fraction": "A number is stored as it is sent.",
    "odd": "A number is stored as it is sent.",
    "zone": "A time is stored as the moment that is sent.",
    "old": "Any date can be stored.",
}


def _odd(values: Values, field: Field) -> int | None:
    """A legal number that is a multiple of nothing, where the ordinary ones may all be round or tiny."""
    low, high = values.limit(field, "minimum") or 0, values.limit(field, "maximum")
    if field.schema.get("multipleOf") or set(naming.words(field.name)) & {"id", "at", "time", "timestamp", "year"}:
        return None
    return next((each for each in (1237, 137, 37) if low < each < (high or 0) < 10**9), None)


class UnusualValue(RoundTrip):
    name = "unusual_value"
    seeks = "value_coerced"
    rivals: ClassVar = outcomes.rivals("value_truncated", "unit_differs", "never_shown", "value_refused")

    def variants(self, values: Values, field: Field, *, is_create: bool) -> Iterator[Variant]:
        shape, names = text_shape(field), []
        if field.is_state or values.choices(field) or field.reference:
            return
        if shape in ("date", "date-time"):
            names = ["old", "zone"] if shape == "date-time" else ["old"]
        elif shape == "email" and not field.schema.pattern:
            names = ["case"]
        elif field.is_text and values.takes_any_text(field) and (values.limit(field, "max_length") or 99) >= 24:
            names = ["case", "spaces", "symbols"]
        elif shape == "decimal" or (field.schema.type == "number" and not field.schema.get("multipleOf")):
            names = ["fraction"]
        elif field.schema.type == "integer" and _odd(values, field) is not None:
            names = ["odd"]
        if names == ["fraction"] and (places := stated.decimal_places(values.docs, values.operation, field)):
            yield "fraction", f"{places.value} decimal places are kept.", places
            return
        for name in names:
            yield name, _CLAIMS[name], "verbatim"

    async def value(self, probe: Probe, field: Field, before: Json) -> Json:
        if probe.check.variant == "odd":
            return _odd(probe.values, field)
        variant, plain = probe.check.variant, await probe.rows.another(probe.check.operation, field, [before])
        if variant == "fraction" and isinstance(plain, str):
            return f"{plain.partition('.')[0]}.{'123412'[: field.schema.places]}"
        if variant == "fraction":
            highest = probe.values.limit(field, "maximum")
            # Each digit rounds down, so the places that are kept can be counted.
            return round(plain + (0.123412 if highest is None or plain + 1 <= highest else 0.001234), 6)
        if moment := compare.instant(plain):
            if variant == "zone":
                return moment.astimezone(timezone(timedelta(hours=5, minutes=30))).isoformat()
            return write_time(moment.replace(year=1964), text_shape(field))
        if not isinstance(plain, str) or probe.rows.custody.run_mark not in plain:
            raise Inconclusive("it does not take free text")
        if variant == "case":
            return plain[:12] + "MiXed" + plain[12:]
        return f" {plain}  x " if variant == "spaces" else f"{plain}é漢😀&'"

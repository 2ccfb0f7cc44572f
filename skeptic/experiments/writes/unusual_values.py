"""A value is stored changed (rounded, cased, trimmed, nulled, zone dropped), or is refused although it is allowed."""

from __future__ import annotations

import random
from collections.abc import Iterator
from datetime import timedelta, timezone
from typing import ClassVar

from skeptic.contract import hazards
from skeptic.contract.model.forms import Field
from skeptic.contract.stated import writes as stated
from skeptic.core import compare, dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.english import naming
from skeptic.experiments.checks import Fault, History, Probe
from skeptic.experiments.writes import outcomes
from skeptic.experiments.writes.outcomes import Seen
from skeptic.experiments.writes.round_trip import RoundTrip, Variant, is_address, text_of
from skeptic.experiments.writes.slots import Slot, slot_for
from skeptic.kinds.requirement_undocumented import REQUIREMENT_UNDOCUMENTED
from skeptic.rig import answers, bodies
from skeptic.rig.session import Inconclusive
from skeptic.rig.values import Values, text_shape, write_time

_CLAIMS = {
    "case": "Letters are stored in the case in which they are sent.",
    "spaces": "Text is stored as it is sent.",
    "symbols": "Any character can be stored.",
    "punctuation": "Any character can be stored.",
    "lines": "Text may have several lines.",
    "json": "Text is stored as it is sent.",
    "digits": "Text is stored as it is sent.",
    "fraction": "A number is stored as it is sent.",
    "double": "A number is stored as it is sent.",
    "odd": "A number is stored as it is sent.",
    "past 2^53": "Any whole number can be stored.",
    "past 2^63": "Any whole number can be stored.",
    "zone": "A time is stored as the moment that is sent.",
    "subsecond": "A time is stored as the moment that is sent.",
    "old": "Any date can be stored.",
}
# What each text has, and its form around a mark.
_TEXTS = {
    "case": ("capital letters", "{}MiXed"),
    "spaces": ("spaces at its ends", " {}  x "),
    "symbols": ("characters outside ASCII, `&` and `'`", "{}é漢😀&'"),
    "punctuation": ("punctuation and a space", "{}_a.b c-d!"),
    "lines": ("a line break", "{}\nline2of2"),
    "json": ("the form of a JSON object", '{{"{}":1.10 }}'),
}
# Trimming is the commonest change, so all the others have a second chance together.
_TEXT_SCREENS = dict.fromkeys(("spaces", "inner text"), "every text")
_TEXT_SCREENS |= dict.fromkeys(("case", "symbols", "punctuation", "lines"), "inner text")
_ROOM = 24  # for the longest of those texts
_INTEGERS = {"past 2^53": 2**53 + 1, "past 2^63": 2**63 + 1025}  # no double holds either
_OF_TIMES = {"at", "time", "timestamp", "year", "date", "unix", "epoch"}


def _odd(values: Values, field: Field) -> int | None:
    """A legal number that is a multiple of nothing, where the ordinary ones may all be round or tiny."""
    low, high = values.limit(field, "minimum") or 0, values.limit(field, "maximum")
    if field.schema.get("multipleOf") or set(naming.words(field.name)) & {"id", "at", "time", "timestamp", "year"}:
        return None
    return next((each for each in (1237, 137, 37) if low < each < (high or 0) < 10**9), None)


def _text_variants(values: Values, field: Field, slot: Slot) -> list[str]:
    room = values.limit(slot.field, "max_length") or 99
    if room < _ROOM or not values.takes_any_text(slot.field):
        return []
    names = ["case", "spaces", "symbols", "punctuation"]
    # A row whose address no URL can hold could not be removed.
    return names if is_address(values, field) else [*names, "lines", "json", *["digits"] * (not slot.steps)]


def _integer_variants(values: Values, field: Field, slot: Slot) -> list[str]:
    place, schema = slot.field, slot.field.schema
    is_epoch = values.options(place, 0, "")[0] > 10**9 and not hazards.may_be_id(place)
    is_time = is_epoch or _OF_TIMES & set(naming.words(place.name))
    if is_time or schema.get("multipleOf") or is_address(values, field) or hazards.may_name_a_row(place):
        return []
    widest = {None: 2**64, "uint64": 2**64 - 1, "int64": 2**63 - 1}.get(schema.format, 0)
    limits = (values.limit(place, "maximum"), hazards.limit_elsewhere(values.docs, values.operation, field, "maximum"))
    highest = min(each for each in (widest, *limits) if each is not None)
    return [name for name, number in _INTEGERS.items() if number <= highest]


class UnusualValue(RoundTrip):
    name = "unusual_value"
    place = 2
    seeks = "value_coerced"
    rivals: ClassVar = outcomes.rivals("value_truncated", "unit_differs", "never_shown") | {
        "requirement_undocumented": predicts(
            "the write is refused, though a sentence, and plain text of the same length, are accepted",
            write_is_accepted=False,
            value_is_promised=True,
        ),
        "value_refused": predicts(
            "the value was refused, and the docs do not promise that it is accepted",
            write_is_accepted=False,
            value_is_promised=False,
        ),
    }
    screens: ClassVar = _TEXT_SCREENS | dict.fromkeys(("zone", "subsecond"), "every time")
    milder: ClassVar = {"past 2^63": "past 2^53"}
    spoiling = ("every text", "inner text", "lines", "json", "digits", *_INTEGERS)

    def variants(self, values: Values, field: Field, *, is_create: bool) -> Iterator[Variant]:
        shape, names = text_shape(field), []
        if field.is_state or values.choices(field) or field.reference:
            return
        if shape in ("date", "date-time"):
            names = ["old", "zone", "subsecond"] if shape == "date-time" else ["old"]
        elif shape == "email" and not field.schema.pattern:
            names = ["case"]
        elif shape == "decimal" or (field.schema.type == "number" and not field.schema.get("multipleOf")):
            names = ["fraction"]
        elif field.schema.type == "integer" and _odd(values, field) is not None:
            names = ["odd"]
        if names == ["fraction"] and (places := stated.decimal_places(values.docs, values.operation, field)):
            yield "fraction", f"{places.value} decimal places are kept.", places
            return
        if slot := slot_for(values, field, "string"):
            names += _text_variants(values, field, slot)
        if (slot := slot_for(values, field, "number")) and (slot.is_untyped or slot.field.schema.format == "double"):
            names += ["double"] * (slot.field.schema.maximum is None and slot.field.schema.minimum in (None, 0))
        for name in names:
            yield name, _CLAIMS[name], "verbatim"
        if slot := slot_for(values, field, "integer"):
            yield from ((name, _CLAIMS[name], "any_integer") for name in _integer_variants(values, field, slot))

    def slot(self, values: Values, field: Field, variant: str) -> Slot | None:
        if variant in _INTEGERS or variant == "double":
            return slot_for(values, field, "number" if variant == "double" else "integer")
        return slot_for(values, field, "string") if variant in (*_TEXTS, "digits", "every text", "inner text") else None

    async def value(self, probe: Probe, field: Field, before: Json, variant: str) -> Json:
        if variant == "odd":
            return _odd(probe.values, field)
        plain = await probe.rows.another(probe.check.operation, field, [before])
        if slot := self.slot(probe.values, field, variant):
            return slot.filled(plain, self._for_slot(probe, field, slot, variant))
        if variant == "fraction" and isinstance(plain, str):
            return f"{plain.partition('.')[0]}.{'123412'[: field.schema.places]}"
        if variant == "fraction":
            highest = probe.values.limit(field, "maximum")
            # Each digit rounds down, so the places that are kept can be counted.
            return round(plain + (0.123412 if highest is None or plain + 1 <= highest else 0.001234), 6)
        if moment := compare.instant(plain):
            if variant == "old":
                return write_time(moment.replace(year=1964), text_shape(field))
            moment = moment if variant == "zone" else moment.replace(microsecond=123_000)
            zone = timezone(timedelta(minutes=0 if variant == "subsecond" else 330))
            return moment.astimezone(zone).isoformat(timespec="seconds" if variant == "zone" else "milliseconds")
        if not isinstance(plain, str) or probe.rows.custody.run_mark not in plain:
            raise Inconclusive("it does not take free text")
        return plain[:12] + "MiXed" + plain[12:]

    def _for_slot(self, probe: Probe, field: Field, slot: Slot, variant: str) -> Json:
        recipe, mark = probe.rows.recipes[probe.resource.name], probe.rows.custody.new_mark()
        is_answered = recipe.answers.get(field.path, answers.MARK) != answers.MARK
        if recipe.style.get(field.path) or field.path in recipe.fixed or is_answered:
            raise Inconclusive("it takes only values of a certain form")
        if variant in _INTEGERS or variant == "double":
            return _INTEGERS.get(variant, 0.123412341234)
        if variant == "digits":
            carriers = bodies.carriers(probe.docs, probe.resource.create or "", recipe)
            if field.path in [each.path for each in carriers[:1]]:
                raise Inconclusive("it holds the mark of the row, for which digits leave no room")
            return f"0{random.Random(mark).randrange(10**9, 10**10)}.10"
        if variant in ("every text", "inner text"):
            ending = "" if is_address(probe.values, field) else "\nx"
            text = f"{mark}Mé漢😀&'_.-!  x{ending}" if self._has_room(probe, slot) else f"{mark}Mé😀&'_.!{ending}"
            return f" {text} " if variant == "every text" else text.replace("  ", " ")
        return _TEXTS[variant][1].format(mark)

    @staticmethod
    def _has_room(probe: Probe, slot: Slot) -> bool:
        return bool((probe.values.limit(slot.field, "max_length") or 99) >= 2 * _ROOM)

    async def refused(self, probe: Probe, field: Field, value: Json) -> None:
        """The control is as long as the text that was refused, in bytes too, so that no hidden limit is the cause."""
        slot = self.slot(probe.values, field, probe.check.variant)
        if slot is None or probe.check.variant not in _TEXTS:
            await super().refused(probe, field, value)
            return
        length = min(len(slot.within(value).encode()), probe.values.limit(slot.field, "max_length") or 99)
        plain = await probe.rows.another(probe.check.operation, field, [])
        new_mark = probe.rows.custody.new_mark
        control = await self.attempt(probe, field, slot.filled(plain, text_of(new_mark(), length)), "control")
        # Letters alone fit many an encoding. Only a field that takes a sentence can be expected to take any text.
        if control.ok and not (stated.names_a_form(field) or stated.names_a_form(slot.field)):
            await self.attempt(probe, field, slot.filled(plain, f"{new_mark()}, a b."), "sentence")

    def observe_refusal(self, history: History, sent: Json) -> Seen:
        if (slot := self.slot_in(history)) is None or history.check.variant not in _TEXTS:
            return Seen(False, value_is_promised=False)
        control = slot.within(dotted.get(history["control"].call.body, history.check.name))
        takes_words = bool(history.all("sentence")) and history["sentence"].ok
        return Seen(False, value_is_promised=takes_words and len(control or "") >= len(slot.within(sent)))

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        if seen.write_is_accepted:
            yield from super().faults(history, seen, kind)
            return
        yield history.saw(
            REQUIREMENT_UNDOCUMENTED,
            f"Text with {_TEXTS[history.check.variant][0]} is refused.",
            claim="It takes any text.",
            detail=REQUIREMENT_UNDOCUMENTED.detail(location="body", rules={}),
        )

"""A value within its documented size is stored shorter, with a success."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator
from typing import ClassVar

from skeptic.contract import hazards
from skeptic.contract.model.forms import Field
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Fault, History, Probe
from skeptic.experiments.writes import outcomes
from skeptic.experiments.writes.outcomes import Seen
from skeptic.experiments.writes.round_trip import RoundTrip, Variant, is_address, text_of
from skeptic.experiments.writes.slots import Slot, slot_for
from skeptic.kinds.requirement_undocumented import REQUIREMENT_UNDOCUMENTED
from skeptic.rig.session import Inconclusive, answered
from skeptic.rig.values import Values

_UNSTATED = 2000
_LONGEST = 100_000
_ROOM = 16  # for a mark and more
_MOST_ITEMS = 100
_USUAL_LIMITS = [16, 20, 25, 30, 32, 40, 50, 60, 64, 80, 100, 120, 128, 140, 150, 200, 250, 255, 256, 300, 500, 512]
_USUAL_LIMITS += [1000, 1024, 2000, 2048, 4000, 4096, 5000, 10_000, 32_767, 50_000, 65_535]


async def _longest(accepts: Callable[[int], Awaitable[bool]], lengths: list[int], too_long: int) -> int | None:
    """Bisect over the usual limits, then between two of them."""
    longest = None
    while lengths:
        middle = len(lengths) // 2
        if await accepts(lengths[middle]):
            longest, lengths = lengths[middle], lengths[middle + 1 :]
        else:
            too_long, lengths = lengths[middle], lengths[:middle]
    if longest and await accepts(longest + 1):
        longest += 1
        while too_long - longest > 1:
            middle = (longest + too_long) // 2
            longest, too_long = (middle, too_long) if await accepts(middle) else (longest, middle)
    return longest


class LongValue(RoundTrip):
    name = "long_value"
    place = 1
    seeks = "value_truncated"
    template = "boundary"
    rivals: ClassVar = outcomes.rivals("value_truncated", "replace_merges", "may_add", "never_shown") | {
        "requirement_undocumented": predicts(
            "the write is refused, though a shorter value is accepted",
            write_is_accepted=False,
            shorter_text_is_refused_too=False,
        ),
        "form_refused": predicts(
            "longer text was refused, perhaps for its form and not its length",
            write_is_accepted=False,
            shorter_text_is_refused_too=True,
        ),
    }

    milder: ClassVar = {"vast": "", "wide": ""}
    spoiling = ("vast", "wide")

    def variants(self, values: Values, field: Field, *, is_create: bool) -> Iterator[Variant]:
        promise = values.docs.promise(values.operation, field.path, "max_length")
        is_free = not (field.is_state or field.reference or values.choices(field))
        is_counted = field.schema.type == "array" and promise is not None and promise.value <= _MOST_ITEMS
        if is_free and is_counted and promise:
            yield "", f"It holds up to {promise.value} items.", promise
        if (slot := slot_for(values, field, "string")) is None:
            return
        limit, is_key = values.limit(slot.field, "max_length"), is_address(values, field)
        stated = promise if promise and not slot.steps else "text_length"
        if limit is None:
            yield "inner" * is_counted, "No limit on its length is stated.", "any_length"
            if not (is_key or is_counted or hazards.limit_elsewhere(values.docs, values.operation, field, "maxLength")):
                yield "vast", "No limit on its length is stated.", "any_length"
        elif limit <= _LONGEST:
            claim = f"{'Text inside it' if slot.steps else 'It'} holds up to {limit} characters."
            yield "inner" * is_counted, claim, stated
            if limit >= _ROOM and not (is_key or is_counted):
                yield "wide", claim, stated

    def slot(self, values: Values, field: Field, variant: str) -> Slot | None:
        most = values.docs.promised(values.operation, field.path, "max_length")
        is_counted = not variant and field.schema.type == "array" and most is not None and most <= _MOST_ITEMS
        return None if is_counted else slot_for(values, field, "string")

    async def value(self, probe: Probe, field: Field, before: Json, variant: str) -> Json:
        slot, mark = self.slot(probe.values, field, variant), probe.rows.custody.new_mark()
        length = probe.values.limit(slot.field if slot else field, "max_length")
        length = probe.check.setup.get("size", length)  # an attack chooses its own
        if slot is None:
            return probe.values.items(field, length or 0, 0, mark)
        if probe.rows.recipes[probe.resource.name].style.get(field.path) or not probe.values.takes_any_text(slot.field):
            raise Inconclusive("it does not take free text")
        elsewhere = hazards.limit_elsewhere(probe.docs, probe.check.operation, field, "maxLength")
        length = length or (_LONGEST if variant == "vast" else min(elsewhere or _UNSTATED, _UNSTATED))
        return await self._holding(
            probe, field, slot, mark.ljust(length, "é") if variant == "wide" else text_of(mark, length)
        )

    @staticmethod
    async def _holding(probe: Probe, field: Field, slot: Slot, text: str) -> Json:
        return slot.filled(await probe.rows.another(probe.check.operation, field, []), text) if slot.steps else text

    async def refused(self, probe: Probe, field: Field, value: Json) -> None:
        """Find the longest text that is accepted. Two calls confirm a limit that any write of the field has shown."""
        await super().refused(probe, field, value)
        if (slot := self.slot(probe.values, field, probe.check.variant)) is None:
            return
        value = slot.within(value)

        async def accepts(length: int) -> bool:
            text = await self._holding(probe, field, slot, text_of(probe.rows.custody.new_mark(), length))
            return answered(await self.attempt(probe, field, text, "length")).ok

        if probe.check.variant == "wide":
            # The length is to blame only if a little such text is accepted, and as much plain text.
            short = await self._holding(probe, field, slot, f"{probe.rows.custody.new_mark()}é")
            if answered(await self.attempt(probe, field, short, "short")).ok:
                await accepts(len(value))
            return
        known, name = probe.session.length_limits, (probe.resource.name, field.path)
        earlier = [fault.value for fault in probe.earlier[-1:] if type(fault.value) is int]
        limit = earlier[0] if earlier else known.get(name)
        if limit and limit < len(value) and await accepts(limit) and not await accepts(limit + 1):
            return
        usual = sorted({*_USUAL_LIMITS, *probe.session.suggested.lengths})
        if limit := await _longest(accepts, [each for each in usual if each < len(value)], len(value)):
            known[name] = limit

    def observe_refusal(self, history: History, sent: Json) -> Seen:
        is_any_accepted = any(each.ok for each in history.all("length"))
        return Seen(False, shorter_text_is_refused_too=self.slot_in(history) is not None and not is_any_accepted)

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        if seen.write_is_accepted:
            yield from super().faults(history, seen, kind)
            return
        name, slot = history.check.name, self.slot_in(history)
        inner = slot.within if slot else list
        sent = inner(history.notes["sent"][name])
        if history.check.variant == "wide":
            observed = f"{len(sent)} characters are refused when they are not ASCII."
            yield history.saw(
                REQUIREMENT_UNDOCUMENTED, observed, detail=REQUIREMENT_UNDOCUMENTED.detail(location="body", rules={})
            )
            return
        tries = {len(inner(dotted.get(each.call.body, name))): each for each in history.all("length")}
        tries.setdefault(len(sent), history["write"])
        longest = max((length for length, each in tries.items() if each.ok), default=None)
        is_exact = longest is not None and longest + 1 in tries and tries[longest + 1].status == history["write"].status
        is_inside = bool(slot and slot.steps)
        unit = "characters in a text inside it" if is_inside else "characters" if slot else "items"
        yield history.saw(
            REQUIREMENT_UNDOCUMENTED,
            f"More than {longest} {unit} are refused." if is_exact else f"{len(sent)} {unit} are refused.",
            longest if is_exact else None,
            detail=REQUIREMENT_UNDOCUMENTED.detail(
                location="body", rules={"maxLength": longest} if is_exact and not is_inside else {}
            ),
        )

"""A value within its documented size is stored shorter, with a success."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract import hazards
from skeptic.contract.model.forms import Field
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Fault, History, Probe
from skeptic.experiments.writes import outcomes
from skeptic.experiments.writes.outcomes import Seen
from skeptic.experiments.writes.round_trip import RoundTrip, Variant
from skeptic.kinds.requirement_undocumented import REQUIREMENT_UNDOCUMENTED
from skeptic.rig.session import Inconclusive, answered
from skeptic.rig.values import Values, text_shape

_UNSTATED = 2000
_LONGEST = 70_000
_MOST_ITEMS = 100
_USUAL_LIMITS = [16, 20, 25, 30, 32, 40, 50, 60, 64, 80, 100, 120, 128, 140, 150, 200, 250, 255, 256, 300, 500, 512]
_USUAL_LIMITS += [1000, 1024, 2000, 2048, 4000, 4096, 5000, 10_000]


def text_of(mark: str, length: int) -> str:
    return (mark + "abcdefghij" * (length // 10 + 1))[:length]


class LongValue(RoundTrip):
    name = "long_value"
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

    def variants(self, values: Values, field: Field, *, is_create: bool) -> Iterator[Variant]:
        promise = values.docs.promise(values.operation, field.path, "max_length")
        is_free = not (text_shape(field) or field.is_state or field.reference or values.choices(field))
        if is_free and field.is_text and promise is None:
            yield "", "No limit on its length is stated.", "any_length"
        elif is_free and field.is_text and promise and promise.value <= _LONGEST:
            yield "", f"It holds up to {promise.value} characters.", promise
        elif is_free and field.schema.type == "array" and promise and promise.value <= _MOST_ITEMS:
            yield "", f"It holds up to {promise.value} items.", promise

    async def value(self, probe: Probe, field: Field, before: Json) -> Json:
        length, mark = probe.values.limit(field, "max_length"), probe.rows.custody.new_mark()
        length = probe.check.setup.get("size", length)  # an attack chooses its own
        if field.schema.type == "array":
            return probe.values.items(field, length or 0, 0, mark)
        if probe.rows.recipes[probe.resource.name].style.get(field.path) or not probe.values.takes_any_text(field):
            raise Inconclusive("it does not take free text")
        return text_of(
            mark,
            length
            or min(
                hazards.limit_elsewhere(probe.docs, probe.check.operation, field, "maxLength") or _UNSTATED, _UNSTATED
            ),
        )

    async def refused(self, probe: Probe, field: Field, value: Json) -> None:
        """Bisect for the longest text that is accepted: over the usual limits, then between two of them."""
        await super().refused(probe, field, value)
        if not isinstance(value, str):
            return

        async def accepts(length: int) -> bool:
            text = text_of(probe.rows.custody.new_mark(), length)
            return answered(await self.attempt(probe, field, text, "length")).ok

        lengths = [fault.value for fault in probe.earlier[-1:] if type(fault.value) is int]
        usual = sorted({*_USUAL_LIMITS, *probe.session.suggested.lengths})
        lengths, longest, too_long = lengths or [each for each in usual if each < len(value)], None, len(value)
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

    def observe_refusal(self, history: History, sent: Json) -> Seen:
        is_any_accepted = any(each.ok for each in history.all("length"))
        return Seen(False, shorter_text_is_refused_too=isinstance(sent, str) and not is_any_accepted)

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        if seen.write_is_accepted:
            yield from super().faults(history, seen, kind)
            return
        sent = history.notes["sent"][history.check.name]
        tries = {len(dotted.get(each.call.body, history.check.name)): each for each in history.all("length")}
        tries.setdefault(len(sent), history["write"])
        longest = max((length for length, each in tries.items() if each.ok), default=None)
        is_exact = longest is not None and longest + 1 in tries and tries[longest + 1].rejected
        unit = "characters" if isinstance(sent, str) else "items"
        yield history.saw(
            REQUIREMENT_UNDOCUMENTED,
            f"More than {longest} {unit} are refused." if is_exact else f"{len(sent)} {unit} are refused.",
            longest if is_exact else None,
            detail=REQUIREMENT_UNDOCUMENTED.detail(location="body", rules={"maxLength": longest} if is_exact else {}),
        )

"""Which observation ruled a rival out. Nothing is said of a rival or a reading that was recorded without such data."""

from __future__ import annotations

from collections.abc import Iterable

from skeptic.beliefs.report import Reading, Rival
from skeptic.core.predictions import Value, against


def ruling_out(rival: Rival, reading: Reading) -> list[str]:
    """The names of the observations."""
    return [] if rival.name == reading.winner else against(rival.expects, reading.observed)


def why_ruled_out(rival: Rival, readings: Iterable[Reading]) -> str | None:
    """In words, provided that every reading which observed anything ruled it out."""
    observing = [each for each in readings if each.observed]
    if not observing or not all(ruling_out(rival, each) for each in observing):
        return None
    observed, parts = observing[0].observed, []
    for name in ruling_out(rival, observing[0]):
        ways = (way for way in rival.expects if against([way], observed) == [name])
        predicted = " or ".join(dict.fromkeys(spelt(value) for way in ways for value in way[name]))
        parts.append(f"for “{name.replace('_', ' ')}” it predicted {predicted}, and {spelt(observed[name])} was seen")
    return "; ".join(parts)


def spelt(value: Value | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "unknown" if value is None else str(value).replace("_", " ")

"""What a rival predicts, as data, and the comparison of that with what was observed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# An observation is a yes or no, a small count or one of a few labels, and never a value from a row.
Value = bool | int | str
# None is an observation that could not be made. It rules nothing out.
Observed = Mapping[str, Value | None]
# One way for a rival to be right: for each observation that it speaks of, the values that it allows.
Way = dict[str, list[Value]]


@dataclass(frozen=True)
class Predicts:
    caption: str  # the same in words, for people
    ways: tuple[Way, ...]

    def otherwise(self, **values: Value | tuple[Value, ...]) -> Predicts:
        """With a further way to be right."""
        return Predicts(self.caption, (*self.ways, *predicts("", **values).ways))


def predicts(caption: str, /, **values: Value | tuple[Value, ...]) -> Predicts:
    """A tuple allows any of its values."""
    way = {name: list(value) if isinstance(value, tuple) else [value] for name, value in values.items()}
    return Predicts(caption, (way,))


def against(ways: Sequence[Way], observed: Observed) -> list[str]:
    """The observations that rule a rival out, one for each of its ways; none when it fits."""
    found = [
        next((name for name, allowed in way.items() if observed.get(name) not in (None, *allowed)), None)
        for way in ways
    ]
    return [] if None in found else list(dict.fromkeys(name for name in found if name))


def is_borne_out(ways: Sequence[Way], observed: Observed) -> bool:
    """Whether all that it predicts, in one of its ways, was seen. To fit, it need only not be ruled out."""
    return any(all(observed.get(name) in allowed for name, allowed in way.items()) for way in ways)


def can_be_parted(one: Sequence[Way], other: Sequence[Way]) -> bool:
    """Whether, with every observation made, at most one of two rivals can fit."""
    return all(any(not set(a[name]) & set(b[name]) for name in a.keys() & b.keys()) for a in one for b in other)

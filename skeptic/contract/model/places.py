"""Where in a row a written field comes back, going by the values that were written."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.english import naming

_DEPTH = 5
_DECODED = " in base64"  # ends the name of a member that is the text of another


@dataclass(frozen=True)
class Trip:
    """The values of one write, by their own names, and the row that was read after it."""

    sent: Mapping[str, Json]
    row: Json


def members(row: Json, prefix: str = "") -> Iterator[tuple[str, Json]]:
    """Each member at any depth, objects included."""
    for name, item in row.items() if isinstance(row, dict) and prefix.count(".") < _DEPTH else ():
        yield prefix + name, item
        yield from members(item, f"{prefix}{name}.")


def decoded(value: Json) -> Json:
    """The text that a value is the base64 of, or ABSENT."""
    try:
        return base64.b64decode("".join(value.split()), validate=True).decode() if isinstance(value, str) else ABSENT
    except ValueError:
        return ABSENT


def with_decoded(row: dict[str, Json], known: Iterable[str] | None = None) -> dict[str, Json]:
    """The row with the text of its base64 members beside them: those among the known places, or else all."""
    for place in [path + _DECODED for path, _ in members(row)] if known is None else known:
        if place.endswith(_DECODED) and (text := decoded(dotted.get(row, place.removesuffix(_DECODED)))) is not ABSENT:
            row = dotted.put(row, place, text)
    return row


def holds(sent: Json, item: Json) -> bool:
    """Whether this member is the written value itself, and not merely something around it."""
    if isinstance(sent, dict):
        return isinstance(item, dict) and all(holds(each, item.get(name, ABSENT)) for name, each in sent.items())
    if isinstance(sent, bool) or isinstance(item, bool):
        return sent is item
    return not isinstance(item, dict) and item is not ABSENT and compare.same(sent, item)


def place_of(name: str, trips: Sequence[Trip]) -> str | None:
    """The member that followed this field through every write, when neither chance nor another field explains it."""
    trips = [each for each in trips if not compare.is_empty(each.sent.get(name))]
    if not trips:
        return None
    found = [path for path, _ in members(trips[0].row) if _follows(name, path, trips)]
    if namesakes := [path for path in found if _last(path) == _last(name)]:
        return _nearest(namesakes)
    others = {other for each in trips for other in each.sent if other != name}
    found = [path for path in found if not any(_follows(other, path, trips) for other in others)]
    akin = [path for path in found if set(_last(name)) <= set(naming.words(path))]
    values = [each.sent[name] for each in trips]
    has_varied = any(not compare.same(values[0], each) for each in values)
    if isinstance(values[0], bool) or not has_varied:
        # A flag matches half of all flags, and one value may be matched by luck.
        return _nearest(akin) if has_varied or not isinstance(values[0], bool) else None
    return _nearest(akin or found)


def beside(name: str, row: Json, known: Sequence[str]) -> str | None:
    """For a field that was not seen to come back: its one namesake in an object where other fields did."""
    owners = {path.rpartition(".")[0] for path in known} - {""}
    found = [path for path, _ in members(row) if path.rpartition(".")[0] in owners and path.endswith(f".{name}")]
    return found[0] if len(found) == 1 and found[0] not in known else None


def _follows(name: str, path: str, trips: Sequence[Trip]) -> bool:
    return all(name in each.sent and holds(each.sent[name], dotted.get(each.row, path)) for each in trips)


def _last(path: str) -> tuple[str, ...]:
    return tuple(naming.words(dotted.last(path)))


def _nearest(paths: Sequence[str]) -> str | None:
    """The shallowest, unless two tie."""
    least = min((path.count(".") for path in paths), default=0)
    nearest = [path for path in paths if path.count(".") == least]
    return nearest[0] if len(nearest) == 1 else None

"""Stand-ins for other people's values. They keep the type, and which values are equal; if asked, also their order."""

from __future__ import annotations

import json
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from skeptic.core import compare
from skeptic.core.dotted import Json

_BASE = 7_000_000_000  # far from any id of our own rows, which stay as they are
_EPOCH = datetime(2001, 1, 1, tzinfo=UTC)


def identity(value: Json) -> str:
    """A path or a query may spell as text what a row holds as a number."""
    return value if isinstance(value, str) else json.dumps(value)


class StandIns:
    def __init__(self, values: Iterable[Json], *, ordered: bool) -> None:
        """Without `ordered`, a stand-in depends on nothing but where its value first appears."""
        distinct = list({identity(value): value for value in values}.values())
        self._ordered = ordered
        self._places = {identity(value): place for place, value in enumerate(distinct)}
        if ordered:
            # The rank of a boolean would be its value.
            keys = {identity(value): _order(value) for value in distinct if not isinstance(value, bool)}
            ranks = {key: len(distinct) + rank for rank, key in enumerate(sorted(set(keys.values())))}
            self._places |= {name: ranks[key] for name, key in keys.items()}

    def __contains__(self, value: Json) -> bool:
        return identity(value) in self._places

    def __getitem__(self, value: Json) -> Json:
        place = self._places.setdefault(identity(value), 2 * len(self._places))
        if compare.number(value) is not None:
            return (str if isinstance(value, str) else type(value))(_BASE + place)
        if self._ordered and compare.instant(value):
            moment = _EPOCH + timedelta(days=place)
            return moment.date().isoformat() if len(value) == 10 else moment.isoformat().replace("+00:00", "Z")
        return "hidden" + "".join(chr(ord("a") + place // 26**power % 26) for power in (3, 2, 1, 0))


def _order(value: Json) -> tuple[float, float, str]:
    size = compare.magnitude(value)
    return (2, 0, value) if size is None else (bool(compare.instant(value)), size, "")

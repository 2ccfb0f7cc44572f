"""Comparing and reaching JSON values, some of which have been through a query string."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from decimal import Decimal

from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.guards.digits import Spelt, dumps

_NUMBER = re.compile(r"-?\d{1,400}(\.\d{1,400})?([eE][+-]?\d{1,3})?", re.ASCII)
DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)


def number(value: Json) -> Decimal | None:
    if isinstance(value, str | int | float) and _NUMBER.fullmatch(str(value)):
        return Decimal(str(value))
    return None


def whole(value: Json) -> int | None:
    exact = number(value)
    return int(exact) if exact is not None and exact == int(exact) else None


def moment(value: Json) -> datetime | None:
    return compare.instant(value, any_spelling=True)


def text(value: Json) -> str:
    """A value as a query string spells it."""
    return value if isinstance(value, str) else dumps(value)


def rank(value: Json) -> tuple[int, Json]:
    """A sort key: numbers by size, times by instant, the rest as text."""
    if (amount := number(value)) is not None:
        return 0, amount
    if (instant := moment(value)) is not None:
        finer = re.search(r":\d\d[.,]\d{6}(\d+)", value)  # a datetime stops at microseconds
        return 1, (instant, finer[1].rstrip("0") if finer else "")
    return 2, text(value)


def same(sent: Json, stored: Json, *, loosely: bool = False) -> bool:
    """Whether what was sent was kept. `loosely` overlooks case, outer spaces and parts of a second."""
    if isinstance(sent, dict) and isinstance(stored, dict):
        return all(same(item, stored.get(name), loosely=loosely) for name, item in sent.items())
    if isinstance(sent, list) and isinstance(stored, list):
        if loosely:
            return len(sent) == len(stored) and all(any(same(a, b, loosely=True) for b in stored) for a in sent)
        return len(sent) == len(stored) and all(map(same, sent, stored))
    if stored is ABSENT:
        return sent is None
    if (first := moment(sent)) and (second := moment(stored)):
        return abs((first - second).total_seconds()) < 1 if loosely else rank(sent) == rank(stored)
    if isinstance(sent, str) and isinstance(stored, str):
        return sent.strip().casefold() == stored.strip().casefold() if loosely else sent == stored
    return rank(sent) == rank(stored)


def digest(*parts: Json) -> str:
    return hashlib.sha256(json.dumps(_spelt_out(parts), sort_keys=True, default=repr).encode()).hexdigest()[:20]


def _spelt_out(value: Json) -> Json:
    if isinstance(value, dict):
        return {name: _spelt_out(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_spelt_out(item) for item in value]
    return {"": value.digits} if isinstance(value, Spelt) else value


def each(value: Json, path: str) -> Iterator[Json]:
    """The values at a path that may cross lists; ABSENT for each object that lacks only the last name."""
    if isinstance(value, list) and path:
        for item in value:
            yield from each(item, path)
    elif not path:
        yield value
    elif isinstance(value, dict):
        head, _, rest = path.replace("[]", "").partition(".")
        if path in value or not rest:
            yield value.get(path, value.get(head, ABSENT))
        elif head in value:
            yield from each(value[head], rest)


def change(value: Json, path: str, how: Callable[[Json], Json]) -> Json:
    """A copy in which each value that `each` finds has been through `how`."""
    if not path:
        return how(value)
    if isinstance(value, list):
        return [change(item, path, how) for item in value]
    if not isinstance(value, dict):
        return value
    head, _, rest = (path, "", "") if path in value else path.replace("[]", "").partition(".")
    if rest and head not in value:
        return value
    item = change(value.get(head, ABSENT), rest, how)
    return value if item is ABSENT else {**value, head: item}


def identical(first: Json, second: Json) -> bool:
    """Equality that tells 1 from true."""
    return first is second or repr(first) == repr(second)


def key_in(row: Json, key: list[str]) -> tuple[str, ...] | None:
    parts = [dotted.get(row, name) for name in key]
    return tuple(map(text, parts)) if parts and all(part not in (ABSENT, None) for part in parts) else None

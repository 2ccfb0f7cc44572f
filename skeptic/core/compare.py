"""Comparing what was sent with what came back, without mistaking another spelling for another value."""

from __future__ import annotations

import math
import re
from datetime import UTC, datetime
from fractions import Fraction

from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json

_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_COLOUR = re.compile(r"#[0-9a-fA-F]{6}")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def instant(value: Json, *, any_spelling: bool = False) -> datetime | None:
    """`any_spelling` also takes the rarer forms of ISO 8601, such as an hour alone or a lower-case z."""
    if not isinstance(value, str) or not (_DATE.match if any_spelling else _DATE.fullmatch)(value):
        return None
    try:
        moment = datetime.fromisoformat(value.upper() if any_spelling else value)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def lacks_offset(value: Json) -> bool:
    """Whether it is a date with a time of day, and says nothing of its zone."""
    return instant(value) is not None and ":" in value and datetime.fromisoformat(value).tzinfo is None


def number(value: Json) -> float | None:
    if isinstance(value, bool):
        return None
    if isinstance(value, int | float):
        return value
    return float(value) if isinstance(value, str) and _NUMBER.fullmatch(value) else None


def magnitude(value: Json) -> float | None:
    """A number or a moment as something to order by."""
    moment = instant(value)
    return (moment - datetime(1970, 1, 1, tzinfo=UTC)).total_seconds() if moment else number(value)


def exact(value: Json) -> Fraction | None:
    """The magnitude with every digit, of which a float and a datetime keep too few."""
    if moment := instant(value):
        digits = re.search(r"[.,](\d+)", value)
        return int(moment.replace(microsecond=0).timestamp()) + Fraction(f"0.{digits[1]}" if digits else 0)
    amount = number(value)
    return None if amount is None or (type(amount) is float and not math.isfinite(amount)) else Fraction(str(value))


def is_empty(value: Json) -> bool:
    return value is ABSENT or value is None or value in ("", [], {})


def same(sent: Json, stored: Json) -> bool:
    """A wrong type alone is a matter for the schema, and an id may come back as the whole object."""
    if isinstance(sent, bool) or isinstance(stored, bool):
        return sent is stored or str(sent).lower() == str(stored).lower() or (sent == stored and type(stored) is int)
    if sent == stored or (is_empty(sent) and is_empty(stored)):
        return True
    if isinstance(sent, list):
        return isinstance(stored, list) and len(sent) == len(stored) and all(has(stored, item) for item in sent)
    if isinstance(sent, dict):
        return isinstance(stored, dict) and all(same(item, stored.get(name, item)) for name, item in sent.items())
    if isinstance(stored, dict):
        return any(same(sent, item) for _, item in dotted.leaves(stored, depth=1) if not isinstance(item, bool))
    if instant(sent) and instant(stored):
        return instant(sent) == instant(stored) or (len(sent) == 10 and stored.startswith(sent))
    if isinstance(sent, str) and isinstance(stored, str):
        if _COLOUR.fullmatch(sent):
            return sent.lstrip("#").lower() == stored.lstrip("#").lower()
        is_decimal = "." in sent + stored and number(sent) is not None
        return is_decimal and number(sent) == number(stored)
    left, right = number(sent), number(stored)
    if left is None or right is None:
        return False
    # Single precision is a way to store a fraction, not a change to it.
    return left == right or (left != int(left) and math.isclose(left, right, rel_tol=2e-7))


def has(items: Json, wanted: Json) -> bool:
    """Whether a value is, or a list holds, the wanted one."""
    return any(same(wanted, item) for item in items) if isinstance(items, list) else same(wanted, items)


def json_type(value: Json) -> str:
    names = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
    return "missing" if value is ABSENT else names.get(type(value), "null")

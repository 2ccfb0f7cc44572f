"""Words and numbers that several kinds use."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from skeptic.core.dotted import Json
from skeptic.core.ticks import ticked

# A measured time differs a little in each run. Rounding it to the safe one of these keeps guards.json the same.
STEPS = (1, 2, 5, 10, 30, 60, 300, 3600)

_DEMANDS = {
    "maximum": "is at most {}",
    "minimum": "is at least {}",
    "maxLength": "has at most {} characters",
    "minLength": "has at least {} characters",
    "maxItems": "has at most {} items",
    "minItems": "has at least {} items",
    "type": "is of type {}",
    "format": "is a valid {}",
    "pattern": "matches {}",
    "enum": "is one of the listed values",
    "required": "is sent",
}


def listed(names: Iterable[Json], separator: str = ", ") -> str:
    return separator.join(map(ticked, dict.fromkeys(names)))


def make_sure(name: str, rules: Mapping[str, Json] | None, why: str) -> str | None:
    """Advice to keep to schema keywords, if any of them can be put in words."""
    demands = [
        _DEMANDS[keyword].format(ticked(rule) if isinstance(rule, str) else rule)
        for keyword, rule in sorted((rules or {}).items())
        if keyword in _DEMANDS
    ]
    return f"Make sure that {name} {' and '.join(demands)}{why}." if demands else None

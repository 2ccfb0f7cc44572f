"""An anytime-valid test and interval for a bounded mean, by betting.

A gambler stakes a fixed share of their wealth on each value being above `m`. If the true mean is at most `m` the game
is at best fair, so by Ville's inequality the chance that the wealth *ever* reaches 1/alpha is at most alpha. Looking
after each pair therefore costs nothing. The wealth is averaged over several stakes, since the best one is not known.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from typing import Literal

Status = Literal["proven", "no_effect", "revoked", "undecided"]

ALPHA = 0.05  # shared by both ends of the intervals of all recipes
MIN_PAIRS = 10
NEGLIGIBLE = 0.2
WIDEST = 2  # right against wrong

_STAKES = (0.15, 0.3, 0.45, 0.6, 0.75, 0.95)


def mean(counts: Mapping[int, int]) -> float | None:
    total = sum(counts.values())
    return sum(value * count for value, count in counts.items()) / total if total else None


def interval(counts: Mapping[int, int], recipes: int = 1, bound: int = WIDEST) -> tuple[float, float]:
    """The means within ±bound that the values, given with how often each was seen, have not ruled out."""
    return _lowest(counts, recipes, bound), -_lowest(_mirrored(counts), recipes, bound)


def status(differences: Counter[int], recipes: int = 1) -> Status:
    if differences.total() < MIN_PAIRS:
        return "undecided"
    mirrored = _mirrored(differences)
    if _exceeds(differences, 0, recipes, WIDEST):
        return "proven"
    if _exceeds(mirrored, 0, recipes, WIDEST):
        return "revoked"
    if all(_exceeds(side, -NEGLIGIBLE, recipes, WIDEST) for side in (differences, mirrored)):
        return "no_effect"
    return "undecided"


def _mirrored(counts: Mapping[int, int]) -> dict[int, int]:
    return {-value: count for value, count in counts.items()}


def _exceeds(counts: Mapping[int, int], m: float, recipes: int, bound: int) -> bool:
    """Whether the values rule out every mean up to `m`."""
    logs = [
        sum(count * math.log1p(stake * (value - m) / (m + bound)) for value, count in counts.items())
        for stake in _STAKES
    ]
    best = max(logs)
    wealth = best + math.log(sum(math.exp(each - best) for each in logs) / len(logs))
    return wealth >= math.log(2 * recipes / ALPHA)


def _lowest(counts: Mapping[int, int], recipes: int, bound: int) -> float:
    low, high = -float(bound), float(bound)
    for _ in range(16):  # the wealth falls as `m` rises
        middle = (low + high) / 2
        low, high = (middle, high) if _exceeds(counts, middle, recipes, bound) else (low, middle)
    return low

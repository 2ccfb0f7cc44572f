"""Reads what response headers say about quotas."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from skeptic.guards.waits import REMAINING, reset_of, retry_after

__all__ = ["Quota", "quotas", "retry_after"]

_NUMBER = re.compile(r"\s*(\d{1,18}(?:\.\d+)?)", re.ASCII)
_WINDOWS = {"-second": 1.0, "-minute": 60.0, "-hour": 3600.0, "-day": 86400.0}


@dataclass(frozen=True)
class Quota:
    name: str
    remaining: float
    limit: float | None
    reset: float | None  # seconds from now


def quotas(headers: Mapping[str, str], now: float) -> Iterator[Quota]:
    """From the IETF draft's RateLimit fields, old and new, and from the X-RateLimit family."""
    for name, text in headers.items():
        if (found := REMAINING.fullmatch(name)) and (remaining := _number(text)) is not None:
            family, window = found.groups()
            reset = reset_of(family, window, headers, now)
            limit = _number(headers.get(f"{family}-limit{window}", ""))
            yield Quota(name, remaining, limit, _WINDOWS.get(window) if reset is None else reset)
    field = headers.get("ratelimit", "")
    if "remaining" in (old := _members(field)):
        yield Quota("ratelimit", old["remaining"], old.get("limit"), old.get("reset"))
    policies = _items(headers.get("ratelimit-policy", ""))
    for name, item in _items(field).items():
        if "r" in item:
            yield Quota(name, item["r"], policies.get(name, {}).get("q"), item.get("t"))


def _items(field: str) -> dict[str, dict[str, float]]:
    return {item.partition(";")[0].strip(): _members(item) for item in field.split(",") if item}


def _members(text: str) -> dict[str, float]:
    return {name: float(value) for name, value in re.findall(r"\b([a-z]+)=([0-9]{1,18})", text)}


def _number(text: str) -> float | None:
    return float(found[1]) if (found := _NUMBER.match(text)) else None

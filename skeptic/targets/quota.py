"""Reads what response headers say about waiting and quotas."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_NUMBER = re.compile(r"\s*(\d{1,18}(?:\.\d+)?)", re.ASCII)
_REMAINING = re.compile(r"((?:x-)?rate-?limit)-remaining(.*)")
_WINDOWS = {"-second": 1.0, "-minute": 60.0, "-hour": 3600.0, "-day": 86400.0}


@dataclass(frozen=True)
class Quota:
    name: str
    remaining: float
    limit: float | None
    reset: float | None  # seconds from now


def retry_after(headers: Mapping[str, str], now: float) -> float | None:
    """Seconds to wait. A date is read against the server's own clock when it sends one."""
    text = headers.get("retry-after")
    if text is None:
        return None
    if found := _NUMBER.fullmatch(text.strip()):
        return float(found[1])
    moment = _date(text)
    return None if moment is None else max(0.0, moment - (_date(headers.get("date", "")) or now))


def quotas(headers: Mapping[str, str], now: float) -> Iterator[Quota]:
    """From the IETF draft's RateLimit fields, old and new, and from the X-RateLimit family."""
    for name, text in headers.items():
        if (found := _REMAINING.fullmatch(name)) and (remaining := _number(text)) is not None:
            family, window = found.groups()
            reset = _reset(headers.get(f"{family}-reset{window}", ""), now)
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


def _reset(text: str, now: float) -> float | None:
    """A reset is given as seconds left, as a moment in epoch seconds or milliseconds, or as a date."""
    if found := _NUMBER.fullmatch(text.strip().removesuffix("s")):
        value = float(found[1])
        return value if value < 1e9 else max(0.0, (value / 1000 if value > 1e12 else value) - now)
    moment = _date(text)
    return None if moment is None else max(0.0, moment - now)


def _date(text: str) -> float | None:
    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        try:
            moment = parse(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (OverflowError, ValueError):
            continue
    return None

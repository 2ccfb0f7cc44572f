"""How long a reply's headers ask a caller to wait. Runs and guards both read them here."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

REMAINING = re.compile(r"((?:x-)?rate-?limit)-remaining(.*)")
_RESETS = ("reset-after", "reset")
_AMOUNT = r"\d{1,18}(?:\.\d+)?"
_PART = re.compile(rf"({_AMOUNT})(ms|s|m|h|d)", re.ASCII)
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


def retry_after(headers: Mapping[str, str], now: float) -> float | None:
    """Seconds to wait, from Retry-After or, without it, from the reset of a quota that is spent."""
    if (wait := seconds_until(headers.get("retry-after", ""), headers, now)) is not None:
        return wait
    spent = [
        reset_of(found[1], found[2], headers, now)
        for name, left in headers.items()
        if (found := REMAINING.fullmatch(name)) and left.strip() == "0"
    ]
    if not spent and not any(map(REMAINING.fullmatch, headers)):
        spent = [seconds_until(headers.get("x-ratelimit-reset-after", ""), headers, now)]
    return max((wait for wait in spent if wait is not None), default=None)


def reset_of(family: str, window: str, headers: Mapping[str, str], now: float) -> float | None:
    """Seconds until a quota of the X-RateLimit family refills."""
    waits = (seconds_until(headers.get(f"{family}-{name}{window}", ""), headers, now) for name in _RESETS)
    return next((wait for wait in waits if wait is not None), None)


def seconds_until(text: str, headers: Mapping[str, str], now: float) -> float | None:
    """From seconds, a duration such as 6m0s, epoch seconds or milliseconds, or a date.

    A moment is read against the server's own clock when it sends one.
    """
    text = text.strip()
    if text and not _PART.sub("", text):
        return float(sum(float(amount) * _UNITS[unit] for amount, unit in _PART.findall(text)))
    if re.fullmatch(_AMOUNT, text, re.ASCII):
        if (value := float(text)) < 1e9:
            return value
        moment: float | None = value / 1000 if value > 1e12 else value
    else:
        moment = _date(text)
    return None if moment is None else max(0.0, moment - (_date(headers.get("date", "")) or now))


def _date(text: str) -> float | None:
    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        try:
            moment = parse(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (OverflowError, ValueError):
            continue
    return None

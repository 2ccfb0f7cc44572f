"""Throttling starts earlier than documented, or without the promised signal."""

from typing import TypedDict

from skeptic.kinds.kind import Kind, Noted


class Detail(TypedDict, total=False):
    seconds: float  # the window
    shared: Noted[bool]  # by a second credential


RATE_LIMIT_DIFFERS = Kind(
    name="rate_limit_differs",
    severity=2,
    meaning="Throttling starts earlier than documented, or without the promised signal.",
    detail=Detail,
    advice="Stay under {value} calls in {seconds} s, and after a 429 wait even if no Retry-After comes.",
)

"""Throttling starts earlier than documented, or without the promised signal."""

from skeptic.kinds.kind import Kind

RATE_LIMIT_DIFFERS = Kind(
    name="rate_limit_differs",
    severity=2,
    meaning="Throttling starts earlier than documented, or without the promised signal.",
    advice="Stay under {value} calls in {seconds} s, and after a 429 wait even if no Retry-After comes.",
)

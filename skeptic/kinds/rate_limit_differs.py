"""Throttling starts earlier than documented, or without the promised signal."""

from typing import TypedDict

from skeptic.kinds.kind import Case, Guarding, Kind, Noted, measured


class Detail(TypedDict, total=False):
    seconds: float  # the window
    shared: Noted[bool]  # by a second credential


def _advice(case: Case[Detail]) -> str | None:
    return None if case.value else "Space your calls, and after a 429 wait even if no Retry-After comes."


RATE_LIMIT_DIFFERS = Kind[Detail](
    name="rate_limit_differs",
    severity=2,
    meaning="Throttling starts earlier than documented, or without the promised signal.",
    detail=Detail,
    advice="Stay under {value} calls in {seconds} s, and after a 429 wait even if no Retry-After comes.",
    exact_advice=_advice,
    guards=(Guarding("pace", is_timed=True),),
    guard_value=measured,
)

"""Throttling starts earlier than documented, or without the promised signal."""

from typing import TypedDict

from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Case, Guarding, Kind, Noted, Says, having, measured


class Detail(TypedDict, total=False):
    seconds: float  # the window
    shared: Noted[bool]  # by a second credential


def _advice(case: Case[Detail]) -> str | None:
    return (
        None
        if case.value and case.detail.get("seconds")
        else "Space your calls, and after a 429 wait even if no Retry-After comes."
    )


RATE_LIMIT_DIFFERS = Kind[Detail](
    name="rate_limit_differs",
    severity=2,
    title="Calls are throttled unexpectedly",
    is_silent=lambda _: False,
    meaning="Throttling starts earlier than documented, or without the promised signal.",
    detail=Detail,
    advice="Stay under {value} calls in {seconds} s, and after a 429 wait even if no Retry-After comes.",
    exact_advice=_advice,
    guards=(Guarding("pace", is_timed=True),),
    guard_value=measured,
    excuses=(
        Says(of_calls.THROTTLED, lambda case: case.value and case.basis == "omission"),
        Says(of_calls.THROTTLED_SOONER, lambda case: case.value),
        Says(of_calls.UNSIGNALLED, lambda case: not case.value and "shared" not in case.detail),
        Says(of_calls.SHARED_LIMIT, having("shared", True)),
    ),
)

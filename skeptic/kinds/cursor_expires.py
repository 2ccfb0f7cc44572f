"""A cursor stops working sooner than documented, or after an unstated time."""

from typing import Required, TypedDict

from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Case, Guarding, Kind, Noted, Promises, Says
from skeptic.kinds.shared import STEPS


class Detail(TypedDict, total=False):
    status: Required[int | None]
    age: Noted[int]  # in seconds, of a cursor kept from an earlier sitting
    works_for: Noted[float]


_UNTOLD = "Fetch all pages at once, and start again after a pause: an old cursor gets a success with the wrong rows."


def _is_silent(case: Case[Detail]) -> bool:
    return case.detail.get("status") in range(200, 300)


def _safe_age(case: Case[Detail]) -> int | None:
    """Its guard needs a time only when no refusal comes."""
    works_for = case.detail.get("works_for") or 0
    return max((step for step in STEPS if step <= works_for), default=None) if _is_silent(case) else None


CURSOR_EXPIRES = Kind[Detail](
    name="cursor_expires",
    severity=3,
    title="The cursor expires",
    is_silent=_is_silent,
    meaning="A cursor stops working sooner than documented, or after an unstated time.",
    detail=Detail,
    advice="Fetch all pages at once. If a cursor fails, start again and drop the rows that you have.",
    exact_advice=lambda case: _UNTOLD if _is_silent(case) else None,
    guards=(Guarding("restart-walk", is_timed=True),),
    guard_value=_safe_age,
    excuses=(
        Promises("expires", lambda case, seconds: type(seconds) in (int, float) and (case.value or 0) >= 0.9 * seconds),
        Says(of_calls.EXPIRES),
    ),
)

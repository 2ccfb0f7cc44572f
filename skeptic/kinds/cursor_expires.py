"""A cursor stops working sooner than documented, or after an unstated time."""

from typing import Required, TypedDict

from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Case, Guarding, Kind, Noted, Promises, Says
from skeptic.kinds.shared import STEPS


class Detail(TypedDict, total=False):
    status: Required[int | None]
    age: Noted[int]  # in seconds, of a cursor kept from an earlier sitting
    works_for: Noted[float]


def _safe_age(case: Case[Detail]) -> int | None:
    """Its guard needs a time only when no refusal comes."""
    is_silent, works_for = case.detail.get("status") in range(200, 300), case.detail.get("works_for") or 0
    return max((step for step in STEPS if step <= works_for), default=None) if is_silent else None


CURSOR_EXPIRES = Kind[Detail](
    name="cursor_expires",
    severity=3,
    title="The cursor expires",
    is_silent=False,
    meaning="A cursor stops working sooner than documented, or after an unstated time.",
    detail=Detail,
    advice="Fetch all pages at once. If a cursor fails, start again and drop the rows that you have.",
    guards=(Guarding("restart-walk", is_timed=True),),
    guard_value=_safe_age,
    excuses=(
        Promises("expires", lambda case, seconds: type(seconds) in (int, float) and (case.value or 0) >= 0.9 * seconds),
        Says(of_calls.EXPIRES),
    ),
)

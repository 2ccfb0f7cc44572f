"""A documented situation gets another status than documented."""

from typing import Required, TypedDict

from skeptic.core.dotted import Json
from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Case, Guarding, Kind, Noted, Says, having


class Detail(TypedDict, total=False):
    situation: Required[str]  # missing, exists, invalid, duplicate, dangling, upsert, success, fails or unforeseen
    documented: int
    actual: Required[int | None]
    field: str | None
    state: Noted[Json]


_BY_SITUATION = {
    "fails": "Do not rely on this call, and do not keep retrying it after a {}.",
    "unforeseen": "Do not send that value; a retry gets {} again.",
    "missing": "Read {} here as: there is no such row.",
    "exists": "Do not take {} as proof that a row is gone; look for it in a listing before making it again.",
    "invalid": "Read {} here as invalid input, and do not send the same call again.",
    "duplicate": "Read {} here as a possible duplicate, and look for the existing row.",
    "success": "Read {} here as a success.",
}


def _advice(case: Case[Detail]) -> str:
    return _BY_SITUATION.get(case.detail.get("situation", ""), "").format(case.detail.get("actual"))


STATUS_DIFFERS = Kind[Detail](
    name="status_differs",
    severity=2,
    title="The status is not as documented",
    is_silent=False,
    may_be_convention=having("situation", "success", "missing", "invalid"),
    meaning="A documented situation gets another status than documented.",
    detail=Detail,
    advice="Do not read {actual} in its usual sense here; it comes where the docs promise {documented}.",
    exact_advice=_advice,
    guards=(Guarding("map-status", may_fail_call=True),),
    correction="add status",
    excuses=(
        Says(of_calls.NO_ROW, having("situation", "missing", "dangling")),
        Says(of_calls.TAKEN, having("situation", "duplicate")),
        Says(of_calls.INVALID, having("situation", "invalid")),
        Says(of_calls.OTHER_STATUS, having("situation", "success", "upsert", "fails", "unforeseen")),
        Says(of_calls.HIDDEN, lambda case: case.detail.get("field"), fields="field", of_state=True),
        Says(of_calls.UNAVAILABLE, lambda case: (case.detail.get("actual") or 0) >= 500),
    ),
)

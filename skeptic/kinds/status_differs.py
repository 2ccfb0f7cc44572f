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


# A refusal may have its usual cause too, so only "may" is true of it.
_OF_A_FAILURE = {
    "fails": "Do not rely on this call, and do not keep retrying it after a {}.",
    "unforeseen": "Do not send that value; a retry gets {} again.",
    "missing": "A {} here may mean that there is no such row; look for it in a listing before you try again.",
    "exists": "Do not take {} as proof that a row is gone; look for it in a listing before making it again.",
    "invalid": "A {} here may mean invalid input; check the input before you send it again.",
    "duplicate": "A {} here may mean a duplicate; look for the existing row.",
    "dangling": "A {} here may mean that a row which you refer to does not exist; check that before you try again.",
}
_OF_A_SUCCESS = {
    "missing": "Do not take {} as proof that the row exists, or existed; look for it in a listing if that matters.",
    "invalid": "Do not take {} as proof that the input was valid; check it yourself, and read the row back.",
    "duplicate": "Do not take {} as proof that a new row was made; look for an existing one first.",
    "dangling": "Do not take {} as proof that the row which you refer to exists; read that row first.",
    "upsert": "Do not tell from {} whether the row is new; read it first if that matters.",
    "success": "Read {} here as a success.",
}


def _advice(case: Case[Detail]) -> str:
    situation, actual = case.detail.get("situation", ""), case.detail.get("actual")
    if (situation, actual) == ("success", 202):
        return "Read 202 here as accepted, and read the result back before you report it done."
    if situation == "missing" and actual in (404, 410):
        return f"Read {actual} here as: there is no such row."
    words = _OF_A_SUCCESS if actual in range(200, 300) else _OF_A_FAILURE
    return words.get(situation, "").format(actual or "failure")


STATUS_DIFFERS = Kind[Detail](
    name="status_differs",
    severity=2,
    title="The status is not as documented",
    is_silent=lambda _: False,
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

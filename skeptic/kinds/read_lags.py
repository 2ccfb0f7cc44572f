"""A successful write is not yet visible to a read."""

from typing import TypedDict

from skeptic.contract.model.resource import Model
from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Case, Guarding, Kind, Promises, Says
from skeptic.kinds.relations import same_resource
from skeptic.kinds.shared import STEPS
from skeptic.ledger.readings import Fault


class Detail(TypedDict):
    writes: list[str]  # the operations that show late
    search: str | None  # the input with which alone it lags


def _safe_wait(case: Case[Detail]) -> int | None:
    lag = case.value
    return next((step for step in STEPS if step >= lag), round(lag)) if isinstance(lag, int | float) else None


def _outwaits(cause: Fault, symptom: Fault, model: Model) -> bool:
    return same_resource(cause, symptom, model) and (cause.value or 0) >= symptom.detail.get("waited", 1)


READ_LAGS = Kind[Detail](
    name="read_lags",
    severity=3,
    title="Writes show late",
    meaning="A successful write is not yet visible to a read.",
    detail=Detail,
    advice="After a write, read again until it shows; do not write again because it is missing.",
    guards=(Guarding("wait-for-writes", is_timed=True),),
    guard_value=_safe_wait,
    explains=dict.fromkeys(("rows_hidden", "delete_incomplete", "batch_partial"), _outwaits),
    excuses=(
        Promises("lag", lambda case, seconds: type(seconds) in (int, float) and (case.value or 0) <= seconds + 0.25),
        Says(of_calls.LAGS, fields="search", causes="writes"),
    ),
)

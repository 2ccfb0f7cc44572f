"""A write reports failure and took effect."""

from typing import Required, TypedDict

from skeptic.contract.model.resource import Model
from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Case, Guarding, Kind, Noted, Says
from skeptic.kinds.relations import same_operation
from skeptic.ledger.readings import Fault


class Detail(TypedDict, total=False):
    statuses: Required[list[int | None]]
    role: Required[str]  # create, update, delete or batch
    trials: Noted[int]
    exchange: Noted[int]  # the write, whose input later readings send again


def _advice(case: Case[Detail]) -> str | None:
    if case.detail.get("role") in ("update", "delete"):
        return "After an error, read the row before you report a failure or try again; the change may have been made."
    return None


def _is_server_error(case: Case[Detail]) -> bool:
    return any((status or 0) >= 500 for status in case.detail.get("statuses") or [500])


def _same_status(cause: Fault, symptom: Fault, model: Model) -> bool:
    return same_operation(cause, symptom, model) and symptom.value in cause.detail.get("statuses", ())


ERROR_AFTER_COMMIT = Kind[Detail](
    name="error_after_commit",
    severity=5,
    title="A failed write is saved anyway",
    meaning="A write reports failure and took effect.",
    detail=Detail,
    advice="After an error, look for the change before trying again; a blind retry acts twice.",
    exact_advice=_advice,
    guards=(Guarding("look-before-retry", when=_is_server_error),),
    explains={"status_differs": _same_status},
    excuses=(
        Says(of_calls.TAKES_EFFECT),
        Says(
            of_calls.REFUSAL_TAKES_EFFECT,
            lambda case: any(each and each < 500 for each in case.detail.get("statuses", ())),
        ),
    ),
)

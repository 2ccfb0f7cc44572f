"""A deleted object is still served."""

from typing import TypedDict

from skeptic.contract.model.resource import Model
from skeptic.core.dotted import Json
from skeptic.core.ticks import ticked
from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Case, Guarding, Kind, Noted, Says
from skeptic.kinds.relations import miscounts, same_resource
from skeptic.ledger.readings import Fault


class Detail(TypedDict):
    delete: str  # the operation
    marker: dict[str, Json] | None  # the field and value by which a served row shows that it is deleted
    when: str | None  # the input with which alone it is served
    waited: Noted[float]


def _advice(case: Case[Detail]) -> str | None:
    marks = (case.detail.get("marker") or {}).items()
    return next((f"Treat a row whose {ticked(name)} is {ticked(value)} as gone." for name, value in marks), None)


def _serves_missing(cause: Fault, symptom: Fault, model: Model) -> bool:
    is_served = symptom.detail.get("situation") == "missing" and symptom.value < 300
    is_by_id = not {cause.operation, symptom.operation} & set(model.listings)
    return is_served and is_by_id and same_resource(cause, symptom, model)


DELETE_INCOMPLETE = Kind[Detail](
    name="delete_incomplete",
    severity=3,
    title="Deleted rows are still served",
    meaning="A deleted object is still served.",
    detail=Detail,
    advice="Keep your own record of what you deleted; being served does not mean that a row exists.",
    exact_advice=_advice,
    guards=(Guarding("hide-deleted", may_fail_call=True, may_drop_rows=True),),
    watches_subpaths=True,
    explains={"status_differs": _serves_missing, "count_differs": miscounts},
    may_be_late=True,
    excuses=(Says(of_calls.STILL_SERVED, causes="delete"),),
)

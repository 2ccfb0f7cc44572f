"""A value is stored changed (rounded, cased, trimmed, nulled, zone dropped), with a success."""

from typing import TypedDict

from skeptic.contract.model.resource import Model
from skeptic.kinds.kind import Guarding, Kind, Noted
from skeptic.kinds.relations import same_field
from skeptic.ledger.readings import Fault


class Detail(TypedDict):
    field: str
    change: Noted[str]  # of what sort, such as rounded or nulled


def _nulled(cause: Fault, symptom: Fault, model: Model) -> bool:
    is_null = cause.detail.get("change") == "nulled" and symptom.detail.get("found") in ("missing", "null")
    return is_null and same_field(cause, symptom, model)


VALUE_COERCED = Kind[Detail](
    name="value_coerced",
    severity=4,
    meaning="A value is stored changed (rounded, cased, trimmed, nulled, zone dropped), with a success.",
    detail=Detail,
    advice="Read `{parameter}` back after writing it, and use what is stored.",
    guards=(Guarding("read-back"),),
    parameter_is="stored field",
    explains={"schema_differs": _nulled},
)

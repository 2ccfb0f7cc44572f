"""A value is stored changed (rounded, cased, trimmed, nulled, zone dropped), with a success."""

from typing import TypedDict

from skeptic.contract.model.resource import Model
from skeptic.english.excuses import of_values
from skeptic.kinds.kind import Guarding, Kind, Noted, Says, having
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
    title="A value is stored changed",
    meaning="A value is stored changed (rounded, cased, trimmed, nulled, zone dropped), with a success.",
    detail=Detail,
    advice="Read `{parameter}` back after writing it, and use what is stored.",
    guards=(Guarding("read-back"),),
    parameter_is="stored field",
    explains={"schema_differs": _nulled},
    excuses=(
        Says(of_values.CASED, having("change", "cased")),
        Says(of_values.TRIMMED, having("change", "trimmed")),
        Says(of_values.ROUNDED, having("change", "rounded")),
        Says(of_values.TIME_MOVED, having("change", "time")),
        Says(of_values.ZONE_DROPPED, having("change", "zone")),
        Says(of_values.NOT_KEPT, having("change", "nulled")),
        Says(of_values.CHANGED, having("change", "changed", "added")),
        Says(of_values.TRUNCATED, having("change", "cut")),
    ),
)

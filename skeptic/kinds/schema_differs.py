"""A response breaks its documented schema: type, missing field, null or enum."""

from typing import TypedDict

from skeptic.core.dotted import Json
from skeptic.core.ticks import ticked
from skeptic.english.excuses import of_values
from skeptic.kinds.kind import Case, Guarding, Kind, Noted, Says, having


class Detail(TypedDict):
    field: str
    expected: Json
    found: str  # a type, or missing
    keyword: Noted[str]


def _is_mistyped(case: Case[Detail]) -> bool:
    return case.detail.get("keyword") == "type" and case.detail.get("found") not in ("missing", "null")


def _advice(case: Case[Detail]) -> str | None:
    name, detail = case.name, case.detail
    if case.parameter is None:
        return None
    if detail.get("found") in ("missing", "null"):
        return f"Expect {name} to be {detail['found']} at times."
    if detail.get("keyword") == "type" and detail.get("found") in ("object", "array"):
        return f"Expect an {detail['found']} in {name} at times, and check its type before you use it."
    if detail.get("keyword") == "type":
        return f"Convert {name} to {ticked(detail['expected'])} before you compare or calculate with it."
    if detail.get("keyword") == "format":
        return f"Parse {name} leniently, since it is not always in the documented format."
    return f"Expect other values of {name} than the docs allow."


SCHEMA_DIFFERS = Kind[Detail](
    name="schema_differs",
    severity=2,
    title="Replies do not match their schema",
    is_silent=_is_mistyped,
    may_be_convention=lambda case: (
        case.detail.get("found") in ("missing", "null") or case.detail.get("keyword") == "format"
    ),
    meaning="A response breaks its documented schema: type, missing field, null or enum.",
    detail=Detail,
    advice="Check and convert the field before using it.",
    exact_advice=_advice,
    guards=(Guarding("normalise"),),
    correction="widen reply",
    parameter_is="reply field",
    manner=("keyword", "expected", "found"),
    of_some_rows=True,
    excuses=(
        Says(of_values.ABSENT, having("found", "missing", "null")),
        Says(of_values.OTHER_TYPE, lambda case: case.detail.get("found") not in ("missing", "null")),
    ),
)

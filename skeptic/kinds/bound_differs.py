"""A documented range edge is inclusive where exclusive was promised, or the reverse, or has another unit."""

from typing import TypedDict

from skeptic.core.ticks import ticked
from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Case, Guarding, Kind, Noted, Says, having


class Detail(TypedDict, total=False):
    field: str
    side: str
    inclusive: bool | None  # as documented
    factor: float  # when the unit differs
    advice: Noted[str]  # in place of the kind's own


def _advice(case: Case[Detail]) -> str | None:
    if factor := case.detail.get("factor"):
        return f"Multiply the documented value of {case.name} by {factor:g} before sending it."
    field = case.detail.get("field")
    return field and f"Send a slightly wider {case.name}, and filter the rows by their {ticked(field)} yourself."


BOUND_DIFFERS = Kind[Detail](
    name="bound_differs",
    severity=3,
    meaning="A documented range edge is inclusive where exclusive was promised, or the reverse, or has another unit.",
    detail=Detail,
    advice="Send a wider `{parameter}` and filter the rows yourself.",
    exact_advice=_advice,
    guards=(
        Guarding(
            "widen-and-refilter", when=lambda case: case.detail.get("field"), corrects_listing=True, may_refuse="none"
        ),
    ),
    excuses=(
        Says(of_calls.EDGE_LEFT_OUT, having("inclusive", True, None)),
        Says(of_calls.EDGE_TAKEN, having("inclusive", False, None)),
    ),
)

"""A documented range edge is inclusive where exclusive was promised, or the reverse, or has another unit."""

from typing import TypedDict

from skeptic.kinds.kind import Kind, Noted


class Detail(TypedDict, total=False):
    field: str
    side: str
    inclusive: bool | None  # as documented
    factor: float  # when the unit differs
    advice: Noted[str]  # in place of the kind's own


BOUND_DIFFERS = Kind(
    name="bound_differs",
    severity=3,
    meaning="A documented range edge is inclusive where exclusive was promised, or the reverse, or has another unit.",
    detail=Detail,
    advice="Send a wider `{parameter}` and filter the rows yourself.",
)

"""Rows are not in the documented or requested order."""

from typing import TypedDict

from skeptic.core.dotted import Json
from skeptic.kinds.kind import Kind


class Detail(TypedDict, total=False):
    sorts: dict[str, Json]  # for each sort value, its `field` and `descending`
    sort: str  # the input that chooses the field, when another turns the order
    direction: str  # that other input
    ways: dict[str, Json]  # whether each of its values descends
    role: str


ORDER_DIFFERS = Kind(
    name="order_differs",
    severity=3,
    meaning="Rows are not in the documented or requested order.",
    detail=Detail,
    advice="Read every page and sort the rows yourself.",
)

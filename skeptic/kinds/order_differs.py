"""Rows are not in the documented or requested order."""

from skeptic.kinds.kind import Kind

ORDER_DIFFERS = Kind(
    name="order_differs",
    severity=3,
    meaning="Rows are not in the documented or requested order.",
    advice="Read every page and sort the rows yourself.",
)

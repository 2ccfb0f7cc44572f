"""A returned value has the documented type and another unit."""

from skeptic.kinds.kind import Kind

UNIT_DIFFERS = Kind(
    name="unit_differs",
    severity=4,
    meaning="A returned value has the documented type and another unit.",
    advice="Divide `{parameter}` by {value} to get the documented unit.",
)

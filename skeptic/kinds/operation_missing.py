"""A documented operation, rightly called, only ever answers 404, 405 or 501."""

from skeptic.kinds.kind import Kind

OPERATION_MISSING = Kind(
    name="operation_missing",
    severity=3,
    meaning="A documented operation, rightly called, only ever answers 404, 405 or 501.",
    advice="Do not call it.",
)

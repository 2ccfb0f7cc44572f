"""A response breaks its documented schema: type, missing field, null or enum."""

from skeptic.kinds.kind import Kind

SCHEMA_DIFFERS = Kind(
    name="schema_differs",
    severity=2,
    meaning="A response breaks its documented schema: type, missing field, null or enum.",
    advice="Check and convert the field before using it.",
)

"""A value is stored changed (rounded, cased, trimmed, nulled, zone dropped), with a success."""

from skeptic.kinds.kind import Kind

VALUE_COERCED = Kind(
    name="value_coerced",
    severity=4,
    meaning="A value is stored changed (rounded, cased, trimmed, nulled, zone dropped), with a success.",
    advice="Read `{parameter}` back after writing it, and use what is stored.",
)

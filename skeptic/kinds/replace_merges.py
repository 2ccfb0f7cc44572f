"""A documented replacement keeps old values."""

from skeptic.kinds.kind import Kind

REPLACE_MERGES = Kind(
    name="replace_merges",
    severity=4,
    meaning="A documented replacement keeps old values.",
    advice="Clear `{parameter}` explicitly; leaving it out does not remove it.",
)

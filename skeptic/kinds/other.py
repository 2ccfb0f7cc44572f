"""Anything else, shown by a `sequence` experiment."""

from skeptic.kinds.kind import Kind

OTHER = Kind(
    name="other",
    severity=3,
    meaning="Anything else, shown by a `sequence` experiment.",
    advice="Do not rely on this promise; check the result.",
)

"""A call documented as read-only or non-destructive changes or destroys state."""

from skeptic.kinds.kind import Kind

ANNOTATION_FALSE = Kind(
    name="annotation_false",
    severity=4,
    meaning="A call documented as read-only or non-destructive changes or destroys state.",
    advice="Treat this call as a write: do not repeat it or make it speculatively.",
)

"""A documented situation gets another status than documented."""

from skeptic.kinds.kind import Kind

STATUS_DIFFERS = Kind(
    name="status_differs",
    severity=2,
    meaning="A documented situation gets another status than documented.",
    advice="Do not read {actual} in its usual sense here; it comes where the docs promise {documented}.",
)

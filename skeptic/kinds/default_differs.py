"""Leaving a parameter out does not act like its documented default."""

from skeptic.kinds.kind import Kind

DEFAULT_DIFFERS = Kind(
    name="default_differs",
    severity=3,
    meaning="Leaving a parameter out does not act like its documented default.",
    advice="Always send `{parameter}` explicitly.",
)

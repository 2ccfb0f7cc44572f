"""A filter matches otherwise than documented: case, prefix, any or all."""

from skeptic.kinds.kind import Kind

MATCH_DIFFERS = Kind(
    name="match_differs",
    severity=3,
    meaning="A filter matches otherwise than documented: case, prefix, any or all.",
    advice="Send exact single values in `{parameter}`, or list more widely and filter the rows yourself.",
)

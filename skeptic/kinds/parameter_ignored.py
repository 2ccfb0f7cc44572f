"""A documented parameter changes nothing."""

from skeptic.kinds.kind import Kind

PARAMETER_IGNORED = Kind(
    name="parameter_ignored",
    severity=4,
    meaning="A documented parameter changes nothing.",
    advice="Do not rely on `{parameter}`; apply it yourself to the rows that come back.",
)

"""A reported total or has-more flag disagrees with the rows that can be listed."""

from skeptic.kinds.kind import Kind

COUNT_DIFFERS = Kind(
    name="count_differs",
    severity=3,
    meaning="A reported total or has-more flag disagrees with the rows that can be listed.",
    advice="Do not use `{parameter}`; page until no rows come, and count them.",
)

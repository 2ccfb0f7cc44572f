"""Repeating a call documented as safe to repeat acts twice."""

from skeptic.kinds.kind import Kind

NOT_IDEMPOTENT = Kind(
    name="not_idempotent",
    severity=5,
    meaning="Repeating a call documented as safe to repeat acts twice.",
    advice="Do not repeat the call; look for the row that the first one made.",
)

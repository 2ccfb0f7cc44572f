"""Input that the docs allow is rejected: a hidden required field, or a tighter bound."""

from skeptic.kinds.kind import Kind

REQUIREMENT_UNDOCUMENTED = Kind(
    name="requirement_undocumented",
    severity=2,
    meaning="Input that the docs allow is rejected: a hidden required field, or a tighter bound.",
    advice="Expect this refusal although the docs allow the input, and send something else.",
)

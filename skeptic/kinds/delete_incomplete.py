"""A deleted object is still served."""

from skeptic.kinds.kind import Kind

DELETE_INCOMPLETE = Kind(
    name="delete_incomplete",
    severity=3,
    meaning="A deleted object is still served.",
    advice="Keep your own record of what you deleted; being served does not mean that a row exists.",
)

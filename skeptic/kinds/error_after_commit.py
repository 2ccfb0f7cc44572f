"""A write reports failure and took effect."""

from skeptic.kinds.kind import Kind

ERROR_AFTER_COMMIT = Kind(
    name="error_after_commit",
    severity=5,
    meaning="A write reports failure and took effect.",
    advice="After an error, look for the change before trying again; a blind retry acts twice.",
)

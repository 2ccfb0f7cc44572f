"""A successful write is not yet visible to a read."""

from skeptic.kinds.kind import Kind

READ_LAGS = Kind(
    name="read_lags",
    severity=3,
    meaning="A successful write is not yet visible to a read.",
    advice="After a write, read again until it shows; do not write again because it is missing.",
)

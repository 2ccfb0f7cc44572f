"""A batch reports success and applied only a part."""

from skeptic.kinds.kind import Kind

BATCH_PARTIAL = Kind(
    name="batch_partial",
    severity=5,
    meaning="A batch reports success and applied only a part.",
    advice="Send small batches, and check that each entry arrived.",
)

"""A partial update resets fields that it did not name."""

from skeptic.kinds.kind import Kind

UPDATE_CLOBBERS = Kind(
    name="update_clobbers",
    severity=5,
    meaning="A partial update resets fields that it did not name.",
    advice="Read the row first, and send its `{parameter}` again with every update.",
)

"""A write with a stale If-Match or version succeeds."""

from skeptic.kinds.kind import Kind

PRECONDITION_IGNORED = Kind(
    name="precondition_ignored",
    severity=5,
    meaning="A write with a stale If-Match or version succeeds.",
    advice="Read the row and compare its version just before writing; another writer can still slip in between.",
)

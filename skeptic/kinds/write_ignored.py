"""A documented writable field is accepted and not stored, or clearing it changes nothing."""

from skeptic.kinds.kind import Kind

WRITE_IGNORED = Kind(
    name="write_ignored",
    severity=5,
    meaning="A documented writable field is accepted and not stored, or clearing it changes nothing.",
    advice="Read the row back after writing `{parameter}`; a success does not mean that it was stored.",
)

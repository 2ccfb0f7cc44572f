"""A documented writable field is accepted and not stored, or clearing it changes nothing."""

from typing import TypedDict

from skeptic.kinds.kind import Kind, Noted


class Detail(TypedDict, total=False):
    field: str
    clearing: Noted[bool]  # only clearing it is ignored
    advice: Noted[str]  # in place of the kind's own


WRITE_IGNORED = Kind(
    name="write_ignored",
    severity=5,
    meaning="A documented writable field is accepted and not stored, or clearing it changes nothing.",
    detail=Detail,
    advice="Read the row back after writing `{parameter}`; a success does not mean that it was stored.",
)

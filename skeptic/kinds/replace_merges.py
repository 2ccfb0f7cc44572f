"""A documented replacement keeps old values."""

from typing import Required, TypedDict

from skeptic.core.dotted import Json
from skeptic.kinds.kind import Kind


class Detail(TypedDict, total=False):
    field: Required[str]
    empty: Json  # the value that clears it
    appends: bool


REPLACE_MERGES = Kind(
    name="replace_merges",
    severity=4,
    meaning="A documented replacement keeps old values.",
    detail=Detail,
    advice="Clear `{parameter}` explicitly; leaving it out does not remove it.",
)

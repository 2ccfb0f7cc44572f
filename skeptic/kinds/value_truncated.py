"""A value within its documented size is stored shorter, with a success."""

from typing import TypedDict

from skeptic.kinds.kind import Kind


class Detail(TypedDict):
    field: str


VALUE_TRUNCATED = Kind(
    name="value_truncated",
    severity=5,
    meaning="A value within its documented size is stored shorter, with a success.",
    detail=Detail,
    advice="Keep the length of `{parameter}` to {value}; the rest is lost with no error.",
)

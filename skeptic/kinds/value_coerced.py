"""A value is stored changed (rounded, cased, trimmed, nulled, zone dropped), with a success."""

from typing import TypedDict

from skeptic.kinds.kind import Kind, Noted


class Detail(TypedDict):
    field: str
    change: Noted[str]  # of what sort, such as rounded or nulled


VALUE_COERCED = Kind(
    name="value_coerced",
    severity=4,
    meaning="A value is stored changed (rounded, cased, trimmed, nulled, zone dropped), with a success.",
    detail=Detail,
    advice="Read `{parameter}` back after writing it, and use what is stored.",
)

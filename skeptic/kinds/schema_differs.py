"""A response breaks its documented schema: type, missing field, null or enum."""

from typing import TypedDict

from skeptic.core.dotted import Json
from skeptic.kinds.kind import Kind, Noted


class Detail(TypedDict):
    field: str
    expected: Json
    found: str  # a type, or missing
    keyword: Noted[str]


SCHEMA_DIFFERS = Kind(
    name="schema_differs",
    severity=2,
    meaning="A response breaks its documented schema: type, missing field, null or enum.",
    detail=Detail,
    advice="Check and convert the field before using it.",
)

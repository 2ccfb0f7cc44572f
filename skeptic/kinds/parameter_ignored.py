"""A documented parameter changes nothing."""

from typing import TypedDict

from skeptic.core.dotted import Json
from skeptic.kinds.kind import Kind, Noted


class Detail(TypedDict, total=False):
    role: str  # filter, search, range, sort, size, position, flag, fields or rehearsal
    partial: bool  # only a size of 0 is ignored
    field: str | None  # the rest is as for match_differs, bound_differs and order_differs
    match: str | None
    ignore_case: bool | None
    side: str
    inclusive: bool | None
    sorts: dict[str, Json]
    sort: str
    direction: str
    ways: dict[str, Json]
    advice: Noted[str]  # in place of the kind's own


PARAMETER_IGNORED = Kind(
    name="parameter_ignored",
    severity=4,
    meaning="A documented parameter changes nothing.",
    detail=Detail,
    advice="Do not rely on `{parameter}`; apply it yourself to the rows that come back.",
)

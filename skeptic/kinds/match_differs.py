"""A filter matches otherwise than documented: case, prefix, any or all."""

from typing import Required, TypedDict

from skeptic.kinds.kind import Kind


class Detail(TypedDict, total=False):
    field: Required[str | None]
    match: str | None  # these three are as documented, and None where the docs leave it open
    ignore_case: bool | None
    combine: str | None


MATCH_DIFFERS = Kind(
    name="match_differs",
    severity=3,
    meaning="A filter matches otherwise than documented: case, prefix, any or all.",
    detail=Detail,
    advice="Send exact single values in `{parameter}`, or list more widely and filter the rows yourself.",
)

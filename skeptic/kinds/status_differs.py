"""A documented situation gets another status than documented."""

from typing import Required, TypedDict

from skeptic.core.dotted import Json
from skeptic.kinds.kind import Kind, Noted


class Detail(TypedDict, total=False):
    situation: Required[str]  # missing, exists, invalid, duplicate, dangling, upsert, success or fails
    documented: int
    actual: Required[int | None]
    field: str | None
    state: Noted[Json]


STATUS_DIFFERS = Kind(
    name="status_differs",
    severity=2,
    meaning="A documented situation gets another status than documented.",
    detail=Detail,
    advice="Do not read {actual} in its usual sense here; it comes where the docs promise {documented}.",
)

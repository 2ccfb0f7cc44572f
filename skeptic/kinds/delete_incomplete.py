"""A deleted object is still served."""

from typing import TypedDict

from skeptic.core.dotted import Json
from skeptic.kinds.kind import Kind, Noted


class Detail(TypedDict):
    delete: str  # the operation
    marker: dict[str, Json] | None  # the field and value by which a served row shows that it is deleted
    when: str | None  # the input with which alone it is served
    waited: Noted[float]


DELETE_INCOMPLETE = Kind(
    name="delete_incomplete",
    severity=3,
    meaning="A deleted object is still served.",
    detail=Detail,
    advice="Keep your own record of what you deleted; being served does not mean that a row exists.",
)

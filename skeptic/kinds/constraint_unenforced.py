"""Input that the docs say is rejected is accepted."""

from typing import TypedDict

from skeptic.core.dotted import Json
from skeptic.kinds.kind import Kind


class Detail(TypedDict):
    location: str
    rules: dict[str, Json]  # the schema keywords that are not enforced


CONSTRAINT_UNENFORCED = Kind(
    name="constraint_unenforced",
    severity=2,
    meaning="Input that the docs say is rejected is accepted.",
    detail=Detail,
    advice="Check the input yourself before sending it; a success does not mean that it was valid.",
)

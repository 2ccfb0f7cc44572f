"""Input that the docs allow is rejected: a hidden required field, or a tighter bound."""

from typing import Required, TypedDict

from skeptic.core.dotted import Json
from skeptic.kinds.kind import Kind


class Detail(TypedDict, total=False):
    location: str
    rules: Required[dict[str, Json]]  # what is demanded, as schema keywords


REQUIREMENT_UNDOCUMENTED = Kind(
    name="requirement_undocumented",
    severity=2,
    meaning="Input that the docs allow is rejected: a hidden required field, or a tighter bound.",
    detail=Detail,
    advice="Expect this refusal although the docs allow the input, and send something else.",
)

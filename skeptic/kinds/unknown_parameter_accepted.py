"""An unknown or misspelt parameter or filter gets a success."""

from typing import TypedDict

from skeptic.kinds.kind import Kind


class Detail(TypedDict):
    location: str
    known: list[str]


UNKNOWN_PARAMETER_ACCEPTED = Kind(
    name="unknown_parameter_accepted",
    severity=3,
    meaning="An unknown or misspelt parameter or filter gets a success.",
    detail=Detail,
    advice="Check each name against the docs before sending it; a success does not mean that it was understood.",
)

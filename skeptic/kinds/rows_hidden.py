"""A listing leaves out rows that exist, unless an undocumented flag is sent."""

from typing import TypedDict

from skeptic.core.dotted import Json
from skeptic.kinds.kind import Kind, Noted


class Detail(TypedDict):
    flag: dict[str, Json] | None  # the input and value that show them
    field: str
    state: Noted[Json]  # the value of that field in the hidden rows


ROWS_HIDDEN = Kind(
    name="rows_hidden",
    severity=4,
    meaning="A listing leaves out rows that exist, unless an undocumented flag is sent.",
    detail=Detail,
    advice="Send the flag if there is one; without it the listing is not all of the rows.",
)

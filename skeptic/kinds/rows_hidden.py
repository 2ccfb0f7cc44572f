"""A listing leaves out rows that exist, unless an undocumented flag is sent."""

from skeptic.kinds.kind import Kind

ROWS_HIDDEN = Kind(
    name="rows_hidden",
    severity=4,
    meaning="A listing leaves out rows that exist, unless an undocumented flag is sent.",
    advice="Send the flag if there is one; without it the listing is not all of the rows.",
)

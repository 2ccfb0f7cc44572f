"""A cursor stops working sooner than documented, or after an unstated time."""

from skeptic.kinds.kind import Kind

CURSOR_EXPIRES = Kind(
    name="cursor_expires",
    severity=3,
    meaning="A cursor stops working sooner than documented, or after an unstated time.",
    advice="Fetch all pages at once. If a cursor fails, start again and drop the rows that you have.",
)

"""A cursor stops working sooner than documented, or after an unstated time."""

from typing import Required, TypedDict

from skeptic.kinds.kind import Kind, Noted


class Detail(TypedDict, total=False):
    status: Required[int | None]
    age: Noted[int]  # in seconds, of a cursor kept from an earlier sitting
    works_for: Noted[float]


CURSOR_EXPIRES = Kind(
    name="cursor_expires",
    severity=3,
    meaning="A cursor stops working sooner than documented, or after an unstated time.",
    detail=Detail,
    advice="Fetch all pages at once. If a cursor fails, start again and drop the rows that you have.",
)

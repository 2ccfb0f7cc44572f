"""A write with a stale If-Match or version succeeds."""

from typing import TypedDict

from skeptic.english.excuses import of_values
from skeptic.kinds.kind import Guarding, Kind, Says


class Detail(TypedDict):
    location: str
    field: str | None  # of the row, which holds its version


PRECONDITION_IGNORED = Kind[Detail](
    name="precondition_ignored",
    severity=5,
    title="A stale write overwrites newer data",
    meaning="A write with a stale If-Match or version succeeds.",
    detail=Detail,
    advice="Read the row and compare its version just before writing; another writer can still slip in between.",
    guards=(Guarding("compare-first", may_fail_call=True),),
    excuses=(Says(of_values.UNCHECKED_VERSION),),
)

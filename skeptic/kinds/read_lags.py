"""A successful write is not yet visible to a read."""

from typing import TypedDict

from skeptic.kinds.kind import Kind


class Detail(TypedDict):
    writes: list[str]  # the operations that show late
    search: str | None  # the input with which alone it lags


READ_LAGS = Kind(
    name="read_lags",
    severity=3,
    meaning="A successful write is not yet visible to a read.",
    detail=Detail,
    advice="After a write, read again until it shows; do not write again because it is missing.",
)

"""A batch reports success and applied only a part."""

from typing import TypedDict

from skeptic.kinds.kind import Kind, Noted


class Detail(TypedDict, total=False):
    create: Noted[str | None]
    waited: Noted[float]  # seconds before we looked
    advice: Noted[str]  # in place of the kind's own


BATCH_PARTIAL = Kind(
    name="batch_partial",
    severity=5,
    meaning="A batch reports success and applied only a part.",
    detail=Detail,
    advice="Send small batches, and check that each entry arrived.",
)

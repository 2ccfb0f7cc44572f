"""A write reports failure and took effect."""

from typing import Required, TypedDict

from skeptic.kinds.kind import Kind, Noted


class Detail(TypedDict, total=False):
    statuses: Required[list[int | None]]
    role: Required[str]  # create, update, delete or batch
    trials: Noted[int]


ERROR_AFTER_COMMIT = Kind(
    name="error_after_commit",
    severity=5,
    meaning="A write reports failure and took effect.",
    detail=Detail,
    advice="After an error, look for the change before trying again; a blind retry acts twice.",
)

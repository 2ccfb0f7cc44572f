"""A call documented as read-only or non-destructive changes or destroys state."""

from typing import TypedDict

from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Guarding, Kind, Noted, Says


class Detail(TypedDict, total=False):
    fields: Noted[list[str]]  # those that the call changed
    by_update: Noted[bool]  # every update says that it changes a row, which does not mend its hint


_KEEP = "Treat this call as destructive: read the row first, and keep what you may need again."

ANNOTATION_FALSE = Kind[Detail](
    name="annotation_false",
    severity=4,
    title="A call that claims to be safe changes data",
    meaning="A call documented as read-only or non-destructive changes or destroys state.",
    detail=Detail,
    advice="Treat this call as a write: do not repeat it or make it speculatively.",
    exact_advice=lambda case: _KEEP if case.detail.get("by_update") else None,
    guards=(Guarding("treat-as-write"),),
    makes_a_write=True,
    excuses=(Says(of_calls.SIDE_EFFECT, lambda case: not case.detail.get("by_update"), fields="fields"),),
)

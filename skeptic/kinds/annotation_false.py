"""A call documented as read-only or non-destructive changes or destroys state."""

from typing import TypedDict

from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Guarding, Kind, Noted, Says


class Detail(TypedDict, total=False):
    fields: Noted[list[str]]  # those that the call changed


ANNOTATION_FALSE = Kind[Detail](
    name="annotation_false",
    severity=4,
    meaning="A call documented as read-only or non-destructive changes or destroys state.",
    detail=Detail,
    advice="Treat this call as a write: do not repeat it or make it speculatively.",
    guards=(Guarding("treat-as-write"),),
    makes_a_write=True,
    excuses=(Says(of_calls.SIDE_EFFECT, fields="fields"),),
)

"""Leaving a parameter out does not act like its documented default."""

from typing import Required, TypedDict

from skeptic.core.dotted import Json
from skeptic.english.excuses import of_values
from skeptic.kinds.kind import Guarding, Kind, Noted, Says


class Detail(TypedDict, total=False):
    default: Required[Json]
    location: Required[str]
    actual: Noted[Json]  # it may be a time or an id


DEFAULT_DIFFERS = Kind[Detail](
    name="default_differs",
    severity=3,
    title="The default is not as documented",
    meaning="Leaving a parameter out does not act like its documented default.",
    detail=Detail,
    advice="Always send `{parameter}` explicitly.",
    guards=(Guarding("send-default", may_drop_rows=True),),
    correction="state default",
    hides_last_page=True,
    of_absence=True,
    excuses=(Says(of_values.OTHER_DEFAULT),),
)

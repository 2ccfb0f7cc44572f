"""A partial update resets fields that it did not name."""

from typing import Required, TypedDict

from skeptic.english.excuses import of_values
from skeptic.kinds.kind import Guarding, Kind, Says


class Detail(TypedDict, total=False):
    field: Required[str]
    nested: bool  # it is lost only when its own object is sent


UPDATE_CLOBBERS = Kind[Detail](
    name="update_clobbers",
    severity=5,
    title="An update resets other fields",
    meaning="A partial update resets fields that it did not name.",
    detail=Detail,
    advice="Read the row first, and send its `{parameter}` again with every update.",
    guards=(Guarding("merge-first"),),
    of_absence=True,
    excuses=(Says(of_values.RESET),),
)

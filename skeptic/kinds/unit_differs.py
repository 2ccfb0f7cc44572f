"""A returned value has the documented type and another unit."""

from typing import Required, TypedDict

from skeptic.english.excuses import of_values
from skeptic.kinds.kind import Kind, Says
from skeptic.kinds.relations import same_field


class Detail(TypedDict, total=False):
    field: Required[str]
    factor: Required[float]
    epoch: bool  # it is a time, whose size shows its unit


UNIT_DIFFERS = Kind[Detail](
    name="unit_differs",
    severity=4,
    title="A value has the wrong unit",
    meaning="A returned value has the documented type and another unit.",
    detail=Detail,
    advice="Divide `{parameter}` by {value} to get the documented unit.",
    parameter_is="reply field",
    explains={"value_coerced": same_field},
    excuses=(Says(of_values.OTHER_UNIT),),
)

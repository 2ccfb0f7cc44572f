"""A value within its documented size is stored shorter, with a success."""

from typing import TypedDict

from skeptic.english.excuses import of_values
from skeptic.kinds.kind import Guarding, Kind, Promises, Says, measured
from skeptic.kinds.relations import same_parameter


class Detail(TypedDict):
    field: str


VALUE_TRUNCATED = Kind[Detail](
    name="value_truncated",
    severity=5,
    title="A value is cut short",
    meaning="A value within its documented size is stored shorter, with a success.",
    detail=Detail,
    advice="Keep the length of `{parameter}` to {value}; the rest is lost with no error.",
    guards=(Guarding("refuse-too-long", may_refuse="long values"),),
    guard_value=measured,
    correction="state limit",
    limit="maxLength",
    parameter_is="stored field",
    explains=dict.fromkeys(("constraint_unenforced", "value_coerced"), same_parameter),
    value_is_length=True,
    excuses=(Promises("max_length"), Says(of_values.TRUNCATED)),
)

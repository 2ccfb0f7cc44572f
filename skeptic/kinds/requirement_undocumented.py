"""Input that the docs allow is rejected: a hidden required field, or a tighter bound."""

from typing import Required, TypedDict

from skeptic.core.dotted import Json
from skeptic.english.excuses import of_calls, of_tools, of_values
from skeptic.kinds.kind import Guarding, Kind, Noted, Says
from skeptic.kinds.shared import make_sure


class Detail(TypedDict, total=False):
    location: str
    together_with: Noted[str]  # it is refused only beside this argument
    past_end: Noted[bool]  # it is a page after the last
    rules: Required[dict[str, Json]]  # what is demanded, as schema keywords


REQUIREMENT_UNDOCUMENTED = Kind[Detail](
    name="requirement_undocumented",
    severity=2,
    title="Allowed input is refused",
    is_silent=False,
    may_be_convention=lambda _: True,
    meaning="Input that the docs allow is rejected: a hidden required field, or a tighter bound.",
    detail=Detail,
    advice="Expect this refusal although the docs allow the input, and send something else.",
    exact_advice=lambda case: make_sure(case.name, case.detail.get("rules"), ", although the docs do not ask it"),
    guards=(Guarding("explain-requirement"),),
    correction="add rules",
    of_absence=True,
    value_is_length=True,
    excuses=(
        Says(of_values.RESTRICTED, lambda case: case.parameter),
        Says(of_calls.SHALLOW, lambda case: case.detail.get("past_end")),
        Says(of_tools.APART, lambda case: case.detail.get("together_with"), fields="together_with"),
        Says(of_values.EMPTY_REFUSED, lambda case: not case.parameter),
    ),
)

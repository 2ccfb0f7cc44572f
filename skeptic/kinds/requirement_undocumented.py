"""Input that the docs allow is rejected: a hidden required field, or a tighter bound."""

from typing import Required, TypedDict

from skeptic.core.dotted import Json
from skeptic.core.ticks import ticked
from skeptic.english.excuses import of_calls, of_tools, of_values
from skeptic.kinds.kind import Case, Guarding, Kind, Noted, Says
from skeptic.kinds.shared import make_sure


class Detail(TypedDict, total=False):
    location: str
    together_with: Noted[str]  # it is refused only beside this argument
    past_end: Noted[bool]  # it is a page after the last
    rules: Required[dict[str, Json]]  # what is demanded, as schema keywords


def _advice(case: Case[Detail]) -> str | None:
    if case.detail.get("past_end"):
        return "Stop at the last page, and read this refusal as the end of the rows."
    if other := case.detail.get("together_with"):
        return f"Do not send {case.name} together with {ticked(other)}."
    return make_sure(case.name, case.detail.get("rules"), ", although the docs do not ask it")


REQUIREMENT_UNDOCUMENTED = Kind[Detail](
    name="requirement_undocumented",
    severity=2,
    title="Allowed input is refused",
    is_silent=lambda _: False,
    may_be_convention=lambda _: True,
    meaning="Input that the docs allow is rejected: a hidden required field, or a tighter bound.",
    detail=Detail,
    advice="Do not send such input, although the docs allow it; a retry is refused again.",
    exact_advice=_advice,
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

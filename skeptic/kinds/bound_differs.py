"""A documented range edge is inclusive where exclusive was promised, or the reverse, or has another unit."""

from collections.abc import Callable
from typing import TypedDict

from skeptic.core.ticks import ticked
from skeptic.english.excuses import of_calls
from skeptic.english.excuses.topic import Topic
from skeptic.kinds.kind import Case, Guarding, Kind, Noted, Says


class Detail(TypedDict, total=False):
    field: str
    side: str
    inclusive: bool | None  # as documented
    factor: float  # when the unit differs
    loses: Noted[str]  # its offset or its fraction
    past_end: Noted[bool]  # a range that lies wholly past the end of a text
    advice: Noted[str]  # in place of the kind's own


_RESPELT = Topic(
    "field",
    odd=r"\butc\b|\bgmt\b|time ?zone|offset (is|are)|local time|fraction|whole second|(milli|micro|sub-?)second"
    r"|precision|resolution|truncat|round",
    scope=r"times?\b|timestamps?|dates?\b|bounds?\b|filters\b",
)
_FITTED = Topic("field", odd=r"clamp|\bclip|beyond|\bpast\b|exceed|out of (range|bounds)", scope=r"lines?\b|range")


def _is_edge(inclusive: bool) -> Callable[[Case[Detail]], bool]:
    return lambda case: (
        {"loses", "past_end"}.isdisjoint(case.detail) and case.detail.get("inclusive") in (inclusive, None)
    )


def _advice(case: Case[Detail]) -> str | None:
    if factor := case.detail.get("factor"):
        return f"Multiply the documented value of {case.name} by {factor:g} before sending it."
    field = case.detail.get("field")
    return field and f"Send a slightly wider {case.name}, and filter the rows by their {ticked(field)} yourself."


BOUND_DIFFERS = Kind[Detail](
    name="bound_differs",
    severity=3,
    title="A range has the wrong edge",
    meaning="A documented range edge is inclusive where exclusive was promised, or the reverse, or has another unit.",
    detail=Detail,
    advice="Send a wider `{parameter}` and filter the rows yourself.",
    exact_advice=_advice,
    guards=(
        Guarding(
            "widen-and-refilter", when=lambda case: case.detail.get("field"), corrects_listing=True, may_refuse="none"
        ),
    ),
    excuses=(
        Says(of_calls.EDGE_LEFT_OUT, _is_edge(True)),
        Says(of_calls.EDGE_TAKEN, _is_edge(False)),
        Says(_RESPELT, lambda case: case.detail.get("loses")),
        Says(_FITTED, lambda case: case.detail.get("past_end")),
    ),
)

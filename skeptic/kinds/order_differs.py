"""Rows are not in the documented or requested order."""

from typing import TypedDict

from skeptic.core.dotted import Json
from skeptic.core.ticks import ticked
from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Case, Guarding, Kind, Says
from skeptic.kinds.relations import same_parameter


class Detail(TypedDict, total=False):
    sorts: dict[str, Json]  # for each sort value, its `field` and `descending`
    sort: str  # the input that chooses the field, when another turns the order
    direction: str  # that other input
    ways: dict[str, Json]  # whether each of its values descends
    role: str


def _advice(case: Case[Detail]) -> str | None:
    fields = {each["field"] for each in (case.detail.get("sorts") or {}).values()}
    return f"Read every page and sort the rows by {ticked(*fields)} yourself." if len(fields) == 1 else None


ORDER_DIFFERS = Kind[Detail](
    name="order_differs",
    severity=3,
    title="Rows come in the wrong order",
    meaning="Rows are not in the documented or requested order.",
    detail=Detail,
    advice="Read every page and sort the rows yourself.",
    exact_advice=_advice,
    guards=(Guarding("sort-locally", when=lambda case: case.detail.get("sorts"), corrects_listing=True),),
    names_vary=True,
    explains={"default_differs": same_parameter},
    excuses=(Says(of_calls.UNORDERED),),
)

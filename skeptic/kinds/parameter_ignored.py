"""A documented parameter changes nothing."""

from typing import TypedDict

from skeptic.core.dotted import Json
from skeptic.core.ticks import ticked
from skeptic.english.excuses import of_calls, of_values
from skeptic.kinds.kind import Case, Guarding, Kind, Noted, Says, having
from skeptic.kinds.relations import never_applied


class Detail(TypedDict, total=False):
    role: str  # filter, search, range, sort, size, position, flag, fields or rehearsal
    partial: bool  # only a size of 0 is ignored
    field: str | None  # the rest is as for match_differs, bound_differs and order_differs
    match: str | None
    ignore_case: bool | None
    side: str
    inclusive: bool | None
    sorts: dict[str, Json]
    sort: str
    direction: str
    ways: dict[str, Json]
    advice: Noted[str]  # in place of the kind's own


_SYMPTOMS = (
    *("constraint_unenforced", "match_differs", "bound_differs", "default_differs", "order_differs"),
    *("limit_capped", "pagination_unstable"),
)
_BY_ROLE = {
    "sort": "Read every page and sort the rows yourself.",
    "position": "Only the first page can be had; ask for the largest, and narrow the listing with filters.",
    "size": "Do not assume that a page has the size that you asked for.",
    "fields": "Expect every field, and pick those that you need yourself.",
}


def _advice(case: Case[Detail]) -> str | None:
    name, field = case.name, case.detail.get("field")
    if case.detail.get("partial"):
        return f"Do not send 0 as {name} to get no rows."
    if told := _BY_ROLE.get(case.detail.get("role", "")):
        return told
    return field and f"Do not rely on {name}; read every page and filter the rows by their {ticked(field)} yourself."


def _can_be_applied(case: Case[Detail]) -> bool:
    detail = case.detail
    return not detail.get("partial") and bool(
        detail.get("field") or detail.get("sorts") or detail.get("role") == "size"
    )


PARAMETER_IGNORED = Kind[Detail](
    name="parameter_ignored",
    severity=4,
    title="A parameter is ignored",
    meaning="A documented parameter changes nothing.",
    detail=Detail,
    advice="Do not rely on `{parameter}`; apply it yourself to the rows that come back.",
    exact_advice=_advice,
    guards=(
        Guarding("refuse-rehearsal", when=lambda case: case.detail.get("role") == "rehearsal"),
        Guarding("apply-locally", when=_can_be_applied, corrects_listing=True, may_refuse="none"),
    ),
    correction="remove parameter",
    explains=dict.fromkeys(_SYMPTOMS, never_applied),
    excuses=(Says(of_calls.NO_EFFECT), Says(of_values.UNENFORCED, having("role", "size"))),
)

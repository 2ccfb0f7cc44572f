"""A filter matches otherwise than documented: case, prefix, any or all."""

from typing import Required, TypedDict

from skeptic.core.ticks import ticked
from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Case, Guarding, Kind, Says


class Detail(TypedDict, total=False):
    field: Required[str | None]
    match: str | None  # these three are as documented, and None where the docs leave it open
    ignore_case: bool | None
    combine: str | None


def _advice(case: Case[Detail]) -> str | None:
    field = case.detail.get("field")
    return field and f"Leave out {case.name}, read every page, and match the rows by their {ticked(field)} yourself."


MATCH_DIFFERS = Kind[Detail](
    name="match_differs",
    severity=3,
    meaning="A filter matches otherwise than documented: case, prefix, any or all.",
    detail=Detail,
    advice="Send exact single values in `{parameter}`, or list more widely and filter the rows yourself.",
    exact_advice=_advice,
    guards=(
        Guarding("refilter", when=lambda case: case.detail.get("field"), corrects_listing=True, may_refuse="none"),
    ),
    excuses=(
        Says(of_calls.MATCHES_CASE, breaking=("case_insensitive",)),
        Says(of_calls.IGNORES_CASE, breaking=("case_sensitive",)),
        Says(of_calls.COMBINES, breaking=("combine",)),
        Says(of_calls.MATCHES, breaking=("match", "effective")),
    ),
)

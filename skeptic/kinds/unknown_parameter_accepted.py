"""An unknown or misspelt parameter or filter gets a success."""

from typing import TypedDict

from skeptic.core.dotted import Json
from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Case, Guarding, Kind, Says
from skeptic.kinds.shared import listed


class Detail(TypedDict):
    location: str
    known: list[str]


_MOST_NAMES = 12


def _advice(case: Case[Detail]) -> str | None:
    known = case.detail.get("known") or []
    if not 0 < len(known) <= _MOST_NAMES:
        return None
    return f"Check your spelling, since a success does not mean that a name was understood. Known: {listed(known)}."


def _other_names(case: Case[Detail], row_fields: list[str]) -> dict[str, Json]:
    """Unless the docs say that other names are refused, the server may take some, such as a filter on any field."""
    return {"closed": case.basis == "contradiction", "fields": row_fields}


UNKNOWN_PARAMETER_ACCEPTED = Kind[Detail](
    name="unknown_parameter_accepted",
    severity=3,
    title="Unknown names are accepted",
    is_silent=lambda _: False,
    may_be_convention=lambda _: True,
    meaning="An unknown or misspelt parameter or filter gets a success.",
    detail=Detail,
    advice="Check each name against the docs before sending it; a success does not mean that it was understood.",
    exact_advice=_advice,
    guards=(Guarding("reject-unknown", may_refuse="unknown names"),),
    guard_extras=_other_names,
    excuses=(
        Says(of_calls.UNKNOWN_INPUTS, lambda case: case.parameter or case.detail.get("location") != "body"),
        Says(of_calls.UNKNOWN_FIELDS, lambda case: case.parameter or case.detail.get("location") == "body"),
    ),
)

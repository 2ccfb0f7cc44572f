"""A documented replacement keeps old values."""

from typing import Required, TypedDict

from skeptic.core.dotted import Json
from skeptic.core.ticks import ticked
from skeptic.english.excuses import of_values
from skeptic.kinds.kind import Case, Guarding, Kind, Says


class Detail(TypedDict, total=False):
    field: Required[str]
    empty: Json  # the value that clears it
    appends: bool


def _advice(case: Case[Detail]) -> str | None:
    name, detail = case.name, case.detail
    if detail.get("appends"):
        return f"Sending {name} only adds to the list; read it back, and do not assume that the old items are gone."
    return f"To clear {name}, send it as {ticked(detail['empty'])}." if "empty" in detail else None


REPLACE_MERGES = Kind[Detail](
    name="replace_merges",
    severity=4,
    title="A replacement keeps old values",
    meaning="A documented replacement keeps old values.",
    detail=Detail,
    advice="Clear `{parameter}` explicitly; leaving it out does not remove it.",
    exact_advice=_advice,
    guards=(Guarding("clear-explicitly", when=lambda case: "empty" in case.detail),),
    of_absence=True,
    excuses=(Says(of_values.MERGED),),
)

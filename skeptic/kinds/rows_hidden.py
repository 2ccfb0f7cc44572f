"""A listing leaves out rows that exist, unless an undocumented flag is sent."""

from typing import TypedDict

from skeptic.core.dotted import Json
from skeptic.core.ticks import ticked
from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Case, Guarding, Kind, Noted, Says
from skeptic.kinds.relations import miscounts
from skeptic.kinds.shared import listed


class Detail(TypedDict):
    flag: dict[str, Json] | None  # the input and value that show them
    field: str
    state: Noted[Json]  # the value of that field in the hidden rows


def _advice(case: Case[Detail]) -> str:
    flags = [f"{name}={ticked(value)[1:-1]}" for name, value in (case.detail.get("flag") or {}).items()]
    if not flags and case.parameter and case.detail.get("state") == "":  # it lists one parent's rows at a time
        return f"Send {case.name}, once for each of its values; without it the listing is not all of the rows."
    if not flags:
        return "Do not take this listing for all of the rows; get those by id or from another listing."
    return f"Send {listed(flags, ' and ')} with every page to list all of the rows."


ROWS_HIDDEN = Kind[Detail](
    name="rows_hidden",
    severity=4,
    title="A listing hides rows",
    meaning="A listing leaves out rows that exist, unless an undocumented flag is sent.",
    detail=Detail,
    advice="Send the flag if there is one; without it the listing is not all of the rows.",
    exact_advice=_advice,
    guards=(Guarding("send-flag", when=lambda case: case.detail.get("flag")),),
    correction="add flag",
    explains={"count_differs": miscounts},
    may_be_late=True,
    excuses=(Says(of_calls.HIDDEN, fields="field", of_state=True), Says(of_calls.NARROWED)),
)

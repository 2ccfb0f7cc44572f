"""A batch reports success and applied only a part."""

from typing import TypedDict

from skeptic.english.excuses import of_calls, of_tools
from skeptic.kinds.kind import Case, Guarding, Kind, Noted, Promises, Says, having, measured


class Detail(TypedDict, total=False):
    create: Noted[str | None]
    waited: Noted[float]  # seconds before we looked
    name_in_use: Noted[bool]  # only a create under a name that is in use shows it
    advice: Noted[str]  # in place of the kind's own


def _advice(case: Case[Detail]) -> str:
    if case.value is None:
        return "Check which entries arrived before sending any of them again."
    return f"Send at most {case.value} entries of {case.name} in one call; the rest are lost with no error."


BATCH_PARTIAL = Kind[Detail](
    name="batch_partial",
    severity=5,
    title="Part of a batch is lost",
    meaning="A batch reports success and applied only a part.",
    detail=Detail,
    advice="Send small batches, and check that each entry arrived.",
    exact_advice=_advice,
    guards=(Guarding("split-batch", when=measured),),
    guard_value=measured,
    correction="state limit",
    limit="maxItems",
    may_be_late=True,
    excuses=(Promises("max_length"), Says(of_calls.PARTIAL), Says(of_tools.NAME_IN_USE, having("name_in_use", True))),
)

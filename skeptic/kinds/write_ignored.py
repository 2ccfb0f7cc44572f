"""A documented writable field is accepted and not stored, or clearing it changes nothing."""

from typing import TypedDict

from skeptic.core.ticks import ticked
from skeptic.english.excuses import of_tools, of_values
from skeptic.kinds.kind import Case, Guarding, Kind, Noted, Says, having
from skeptic.kinds.relations import never_applied


class Detail(TypedDict, total=False):
    field: str
    clearing: Noted[bool]  # only clearing it is ignored
    name_in_use: Noted[bool]  # only a create under a name that is in use shows it
    beside: Noted[str]  # a flag with which it is stored
    advice: Noted[str]  # in place of the kind's own


_SYMPTOMS = ("value_coerced", "value_truncated", "constraint_unenforced", "replace_merges", "default_differs")


def _advice(case: Case[Detail]) -> str:
    if flag := case.detail.get("beside"):
        return f"To set {case.name}, send {ticked(flag)} as true in the same call."
    verb = "clear" if case.detail.get("clearing") else "set"
    return f"Do not rely on this call to {verb} {case.name}; read the row back before you report that it did."


WRITE_IGNORED = Kind[Detail](
    name="write_ignored",
    severity=5,
    title="A write is ignored",
    meaning="A documented writable field is accepted and not stored, or clearing it changes nothing.",
    detail=Detail,
    advice="Read the row back after writing `{parameter}`; a success does not mean that it was stored.",
    exact_advice=_advice,
    guards=(Guarding("read-back"),),
    explains=dict.fromkeys(_SYMPTOMS, never_applied),
    may_be_late=True,
    excuses=(
        Says(of_values.NOT_WRITTEN),
        Says(of_values.NOT_CLEARED, having("clearing", True)),
        Says(of_tools.NAME_IN_USE, having("name_in_use", True)),
    ),
)

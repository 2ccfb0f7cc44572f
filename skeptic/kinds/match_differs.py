"""A filter matches otherwise than documented: case, prefix, any or all."""

from typing import Required, TypedDict

from skeptic.core.ticks import ticked
from skeptic.english.excuses import of_calls
from skeptic.english.excuses.topic import Topic
from skeptic.kinds.kind import Case, Guarding, Kind, Noted, Says


class Detail(TypedDict, total=False):
    field: Required[str | None]
    match: str | None  # these three are as documented, and None where the docs leave it open
    ignore_case: bool | None
    combine: str | None
    advice: Noted[str]  # in place of the kind's own


_SCOPE = r"filters\b|filtering|search(es|ing)?\b"
_LETTERS = Topic("field", odd=r"ascii|accent|diacritic|umlaut|unicode|latin|english letters|a-z", scope=_SCOPE)
_WILDCARDS = Topic("field", odd=r"wild ?card|underscore|percent sign|any (single )?character|escap", scope=_SCOPE)
_NULLS = Topic("field", odd=r"null|unset|no value|ha(s|ve) no|without (a|an|one)\b|missing|empty", scope=_SCOPE)


def _advice(case: Case[Detail]) -> str | None:
    field = case.detail.get("field")
    return field and f"Leave out {case.name}, read every page, and match the rows by their {ticked(field)} yourself."


MATCH_DIFFERS = Kind[Detail](
    name="match_differs",
    severity=3,
    title="A filter matches the wrong rows",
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
        Says(of_calls.MATCHES, breaking=("match", "effective", "pattern_text")),
        Says(_LETTERS, breaking=("any_letters", "case_insensitive")),
        Says(_WILDCARDS, breaking=("literal_text",)),
        Says(_NULLS, breaking=("keeps_nulls",)),
    ),
)

"""Repeating a call documented as safe to repeat acts twice."""

from typing import TypedDict

from skeptic.english.excuses import of_values
from skeptic.kinds.kind import Guarding, Kind, Says


class Detail(TypedDict):
    location: str | None  # of the key


NOT_IDEMPOTENT = Kind[Detail](
    name="not_idempotent",
    severity=5,
    title="A repeated call acts twice",
    meaning="Repeating a call documented as safe to repeat acts twice.",
    detail=Detail,
    advice="Do not repeat the call; look for the row that the first one made.",
    guards=(Guarding("deduplicate"),),
    excuses=(Says(of_values.REPEATED),),
)

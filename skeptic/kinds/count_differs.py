"""A reported total or has-more flag disagrees with the rows that can be listed."""

from typing import Required, TypedDict

from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Guarding, Kind, Noted, Says


class Detail(TypedDict, total=False):
    place: Required[str]
    role: Required[str]  # total, has_more or pages
    own_cause: Noted[bool]  # missing or extra rows would not explain it
    miscount: Noted[str]  # more, less, drifts, unfiltered or one_page; for a flag, false_early or true_at_end
    reported: Noted[int]  # a total that is too low


COUNT_DIFFERS = Kind[Detail](
    name="count_differs",
    severity=3,
    title="The count is wrong",
    meaning="A reported total or has-more flag disagrees with the rows that can be listed.",
    detail=Detail,
    advice="Do not use `{parameter}`; page until no rows come, and count them.",
    exact_advice=lambda case: (
        None if case.detail.get("role", "total") == "total" else f"Do not stop by {case.name}; page until no rows come."
    ),
    guards=(Guarding("count-rows", corrects_listing=True),),
    parameter_is="reply field",
    hides_last_page=True,
    excuses=(Says(of_calls.MISCOUNTED, number="reported"),),
)

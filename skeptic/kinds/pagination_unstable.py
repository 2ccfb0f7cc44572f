"""Walking the pages of unchanged data skips or repeats rows, ends early, or loses its filter."""

from typing import Required, TypedDict

from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Guarding, Kind, Noted, Says, having
from skeptic.kinds.relations import miscounts


class Detail(TypedDict, total=False):
    fault: Required[str]  # repeats, skips, ends_early or loses_filter
    largest: Noted[int | None]
    reached: Noted[int]  # the rows shown by a walk that ended early


_BY_FAULT = {
    "repeats": "Ask for the largest page, and drop rows whose id you have seen.",
    "skips": "Ask for the largest page, or filter until one page holds all; a walk of several pages can miss rows.",
    "ends_early": "Do not take the end of the pages for the end of the rows; list them in parts, with filters.",
    "loses_filter": "Send the filters again with every page, and check each row against them.",
}

PAGINATION_UNSTABLE = Kind[Detail](
    name="pagination_unstable",
    severity=4,
    title="Paging loses or repeats rows",
    meaning="Walking the pages of unchanged data skips or repeats rows, ends early, or loses its filter.",
    detail=Detail,
    advice="Ask for the largest page, send the filters again each time, and drop repeated ids.",
    exact_advice=lambda case: _BY_FAULT.get(case.detail.get("fault", "")),
    guards=(Guarding("rewalk"),),
    explains={"count_differs": miscounts},
    hides_last_page=True,
    excuses=(
        Says(of_calls.UNSTABLE, having("fault", "repeats", "skips")),
        Says(of_calls.SHALLOW, having("fault", "ends_early"), number="reached"),
        Says(of_calls.FILTER_LOST, having("fault", "loses_filter")),
    ),
)

"""A page size that the docs allow returns fewer rows although more exist."""

from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Guarding, Kind, NoDetail, Promises, Says, measured
from skeptic.kinds.relations import same_parameter

LIMIT_CAPPED = Kind[NoDetail](
    name="limit_capped",
    severity=4,
    title="Pages are shorter than asked for",
    meaning="A page size that the docs allow returns fewer rows although more exist.",
    detail=NoDetail,
    advice="Ask for at most {value} rows and keep paging; a short page is not the last one.",
    exact_advice=lambda case: (
        None if case.parameter else f"With {case.value} matches some may be missing; search more narrowly."
    ),
    guards=(Guarding("keep-paging", when=lambda case: case.parameter, corrects_listing=True),),
    guard_value=measured,
    correction="state limit",
    limit="maximum",
    explains={"constraint_unenforced": same_parameter},
    hides_last_page=True,
    excuses=(Promises("maximum"), Says(of_calls.CAPPED), Says(of_calls.BEST_FEW, lambda case: not case.parameter)),
)

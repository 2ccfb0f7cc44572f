"""A failure arrives as a success with an error inside."""

from skeptic.english.excuses import of_calls
from skeptic.kinds.kind import Guarding, Kind, NoDetail, Says

ERROR_IN_SUCCESS = Kind[NoDetail](
    name="error_in_success",
    severity=4,
    title="A failure looks like a success",
    meaning="A failure arrives as a success with an error inside.",
    detail=NoDetail,
    advice="Look for an error in the body of every success.",
    guards=(Guarding("raise-error", may_refuse="none"),),
    excuses=(Says(of_calls.ERROR_INSIDE),),
)

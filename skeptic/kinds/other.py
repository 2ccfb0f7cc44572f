"""Anything else, shown by a `sequence` experiment."""

from skeptic.english.excuses import of_values
from skeptic.kinds.kind import Kind, NoDetail, Says

OTHER = Kind[NoDetail](
    name="other",
    severity=3,
    title="A promise is not kept",
    meaning="Anything else, shown by a `sequence` experiment.",
    detail=NoDetail,
    advice="Do not rely on this promise; check the result.",
    excuses=(Says(of_values.UNSPECIFIED),),
)

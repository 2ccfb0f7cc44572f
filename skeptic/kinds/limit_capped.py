"""A page size that the docs allow returns fewer rows although more exist."""

from skeptic.kinds.kind import Kind, NoDetail

LIMIT_CAPPED = Kind(
    name="limit_capped",
    severity=4,
    meaning="A page size that the docs allow returns fewer rows although more exist.",
    detail=NoDetail,
    advice="Ask for at most {value} rows and keep paging; a short page is not the last one.",
)

"""Walking the pages of unchanged data skips or repeats rows, ends early, or loses its filter."""

from skeptic.kinds.kind import Kind

PAGINATION_UNSTABLE = Kind(
    name="pagination_unstable",
    severity=4,
    meaning="Walking the pages of unchanged data skips or repeats rows, ends early, or loses its filter.",
    advice="Ask for the largest page, send the filters again each time, and drop repeated ids.",
)

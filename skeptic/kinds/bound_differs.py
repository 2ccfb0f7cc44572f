"""A documented range edge is inclusive where exclusive was promised, or the reverse, or has another unit."""

from skeptic.kinds.kind import Kind

BOUND_DIFFERS = Kind(
    name="bound_differs",
    severity=3,
    meaning="A documented range edge is inclusive where exclusive was promised, or the reverse, or has another unit.",
    advice="Send a wider `{parameter}` and filter the rows yourself.",
)

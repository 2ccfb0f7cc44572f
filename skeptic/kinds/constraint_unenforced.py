"""Input that the docs say is rejected is accepted."""

from skeptic.kinds.kind import Kind

CONSTRAINT_UNENFORCED = Kind(
    name="constraint_unenforced",
    severity=2,
    meaning="Input that the docs say is rejected is accepted.",
    advice="Check the input yourself before sending it; a success does not mean that it was valid.",
)

"""Anything else, shown by a `sequence` experiment."""

from skeptic.experiments.checks import Kind
from skeptic.experiments.sequence import Sequence
from skeptic.kinds._credentials import WhoseLimit

# No description plans these: a model designs the first, and `falsify` calls for the second.
SEQUENCE, WHOSE_LIMIT = Sequence(), WhoseLimit()

KIND = Kind(
    "other",
    3,
    "Anything else, shown by a `sequence` experiment.",
    "Do not rely on this promise; check the result.",
    (SEQUENCE, WHOSE_LIMIT),
)

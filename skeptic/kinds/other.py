"""Anything else, shown by a `sequence` experiment."""

from skeptic.experiments.checks import Kind

KIND = Kind(
    "other", 3, "Anything else, shown by a `sequence` experiment.", "Do not rely on this promise; check the result."
)

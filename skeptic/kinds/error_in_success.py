"""A failure arrives as a success with an error inside. Every experiment that expects a refusal watches for it."""

from skeptic.experiments.checks import Kind

KIND = Kind(
    "error_in_success",
    4,
    "A failure arrives as a success with an error inside.",
    "Look for an error in the body of every success.",
)

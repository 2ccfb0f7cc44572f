"""A run from start to end, as the command and `skeptic.run` both make it."""

"""Whether a sentence may describe a fault that was seen."""

"""A finding as one Python file that reproduces it without Skeptic."""

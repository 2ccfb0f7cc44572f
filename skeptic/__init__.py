"""Skeptic tests the promises in a tool's documentation by experiment."""

__version__ = "0.1.0"

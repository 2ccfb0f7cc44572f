"""Experiments on pages, counts, order and filters."""

"""Experiments on what a write stores, and when."""

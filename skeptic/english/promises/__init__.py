"""Promises in plain words, found by rule."""

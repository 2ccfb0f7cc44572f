"""Experiments that only tools need."""

"""Calling an HTTP API."""

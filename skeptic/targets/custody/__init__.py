"""Whose row is whose, and which writes may be sent."""

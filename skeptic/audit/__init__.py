"""Checks of an agent's actions and reports against the evidence."""

"""Attacks on what is believed."""

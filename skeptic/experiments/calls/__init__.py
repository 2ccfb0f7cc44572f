"""Experiments on how any call is answered."""

"""Paired trials: whether the findings help an agent at its job."""

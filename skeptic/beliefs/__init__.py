"""From readings to beliefs, as pure functions."""

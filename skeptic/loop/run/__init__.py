"""A sitting: what is tested, in what order, and how often."""

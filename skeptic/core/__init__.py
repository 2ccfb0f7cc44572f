"""Small helpers that everything shares. They need the standard library alone."""

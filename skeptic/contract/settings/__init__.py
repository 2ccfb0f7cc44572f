"""`skeptic.toml`."""

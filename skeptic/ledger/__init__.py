"""The append-only record from which everything else is derived."""

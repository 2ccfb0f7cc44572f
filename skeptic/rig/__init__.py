"""What experiments work with: calls, rows, listings, first contact and the clean-up."""

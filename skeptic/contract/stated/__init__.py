"""What the docs state in prose that plans a check."""

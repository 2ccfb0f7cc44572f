"""A vendor-and-invoice API whose documentation lies."""

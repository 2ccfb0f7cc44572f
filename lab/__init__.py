"""A vendor-and-invoice service whose documentation lies in known ways. See docs/developing.md."""

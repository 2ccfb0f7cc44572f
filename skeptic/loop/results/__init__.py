"""What a ledger licenses."""

"""Recorded calls as a guide. They suggest what to try, and only the wire says what is true."""

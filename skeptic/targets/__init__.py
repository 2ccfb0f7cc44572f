"""The systems under test, behind one gate."""

"""The open questions of a directory, and what their answers do."""

"""Python functions, and the tools of agent frameworks, as a target."""

"""The guards as servers: a loopback proxy for any language, and an MCP server for agents."""

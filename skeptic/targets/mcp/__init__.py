"""Calling an MCP server."""

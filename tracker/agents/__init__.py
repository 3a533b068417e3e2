"""What coding agents read and call: the brief, hooks and the MCP server."""

"""The user's own tools, from MCP servers. The `mcp` package loads only once a server is started."""

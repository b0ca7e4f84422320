"""The MCP server: `ask`, and the phases as tools for an assistant that writes its own SQL."""

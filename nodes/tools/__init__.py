"""Tools that come from elsewhere: LangChain, and MCP servers."""

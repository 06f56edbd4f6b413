"""Connects tools to the outside: LangChain's tools and callbacks, and MCP servers."""

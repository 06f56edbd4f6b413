"""Exposes workflows as MCP tools."""

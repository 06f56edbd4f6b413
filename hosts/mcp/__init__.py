"""Workflows as MCP tools."""

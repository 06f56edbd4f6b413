"""The entry points to the engine: the command line and its settings, HTTP, MCP, workers, notices and evaluation.

This package is private. Its public names are exported by `phasegate.http`, `phasegate.mcp`, `phasegate.notices` and
`phasegate.worker`.
"""

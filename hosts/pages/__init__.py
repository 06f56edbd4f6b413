"""The files of the chat page, the approvals inbox and the MCP widget. They need no build step."""

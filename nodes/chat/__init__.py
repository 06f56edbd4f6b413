"""Talking to chat models: one metered request, whichever phase or `ctx.ask` makes it."""

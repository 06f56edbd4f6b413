"""How the gift finder appears to an MCP client."""

from pydantic import BaseModel

from phasegate.graphs.gifts.state import Card

NAME = "run_gift_workflow"
DESCRIPTION = "Find gifts for someone, within a budget. Say who it is for, what they like and how much to spend."


class Gifts(BaseModel):
    gifts: list[Card] = []

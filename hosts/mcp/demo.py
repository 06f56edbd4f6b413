"""The server behind `phasegate mcp`."""

from dataclasses import dataclass
from typing import Any

from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from pydantic import BaseModel

from phasegate.graphs.gifts.state import Card
from phasegate.hosts.loopback import Tokens


class Gifts(BaseModel):
    gifts: list[Card] = []


def described(workflow: str) -> dict[str, Any]:
    """The arguments of `server` that say what the tool is."""
    if workflow != "gifts":
        return {"description": f"Run the workflow {workflow!r} for the user."}
    description = "Find gifts for someone, within a budget. Say who it is for, what they like and how much to spend."
    return {"tool": "run_gift_workflow", "description": description, "output": Gifts}


@dataclass(frozen=True)
class Verifier:
    tokens: Tokens

    async def verify_token(self, token: str) -> AccessToken | None:
        holder = self.tokens.holder(token)
        return None if holder is None else AccessToken(token=token, client_id=holder.id, scopes=[])

    def options(self, address: str) -> dict[str, Any]:
        """The arguments of `server` that let in the holders of the tokens."""
        return {
            "caller": lambda verified: self.tokens.holder(verified.token),
            "token_verifier": self,
            "auth": AuthSettings.model_validate({"issuer_url": address, "resource_server_url": None}),
        }

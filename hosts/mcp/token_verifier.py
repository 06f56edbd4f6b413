"""Checks the bearer tokens that `phasegate mcp --port` issues."""

from dataclasses import dataclass
from typing import Any

from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings

from phasegate.hosts.local_server import Tokens


@dataclass(frozen=True)
class Verifier:
    tokens: Tokens

    async def verify_token(self, token: str) -> AccessToken | None:
        holder = self.tokens.holder(token)
        return None if holder is None else AccessToken(token=token, client_id=holder.id, scopes=[])

    def options(self, address: str) -> dict[str, Any]:
        """The arguments of `server` that admit only callers who hold one of the tokens."""
        return {
            "caller": lambda verified: self.tokens.holder(verified.token),
            "token_verifier": self,
            "auth": AuthSettings.model_validate({"issuer_url": address, "resource_server_url": None}),
        }

from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass
from typing import Self

from phasegate.core.errors import InvalidInput
from phasegate.core.text import require_name

MAX_ROLES = 100


@dataclass(frozen=True)
class Caller:
    """Who is acting, as the host has established it. The tenant scopes run ids, keys, reads and decisions."""

    id: str
    roles: Collection[str] = frozenset()
    tenant: str | None = None
    _: KW_ONLY
    is_operator: bool = False

    def __post_init__(self) -> None:
        require_name("A caller's id", self.id)
        if self.tenant is not None:
            require_name("A tenant", self.tenant)
        if isinstance(self.roles, str) or len(self.roles) > MAX_ROLES:
            raise InvalidInput(f"`roles` must be a set of at most {MAX_ROLES} names, such as {{'supervisor'}}.")
        for role in self.roles:
            require_name("A role", role)
        object.__setattr__(self, "roles", frozenset(self.roles))

    @classmethod
    def operator(cls, id: str, roles: Collection[str] = frozenset(), tenant: str | None = None) -> Self:
        """Someone who may read and move every run of a tenant, but never speak as its caller."""
        return cls(id, roles, tenant, is_operator=True)

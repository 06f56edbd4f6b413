from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass
from typing import Self

from phasegate.core.errors import InvalidInput
from phasegate.core.text import require_name

MAX_ROLES = 100


@dataclass(frozen=True)
class Caller:
    """Who is acting, as the host has established it. The Engine believes it.

    Args:
        id: The person's id in your own system.
        roles: The roles whose approvals they may decide.
        tenant: Their organisation. Run ids, keys, reads and decisions never cross from one tenant to another.
        is_operator: Whether they may read and move every run of their tenant. `Caller.operator` sets it.

    Raises:
        InvalidInput: If a name is empty, too long or not printable.
    """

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
        """Make a caller who may read and move every run of a tenant, but may never speak as a run's own caller.

        Args:
            id: Who they are, for the journal.
            roles: The roles whose approvals they may also decide.
            tenant: The tenant whose runs they manage.

        Raises:
            InvalidInput: If a name is empty, too long or not printable.
        """
        return cls(id, roles, tenant, is_operator=True)

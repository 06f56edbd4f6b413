"""A bound on what many runs may write between them."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any, Literal

from phasegate.core.errors import WorkflowError
from phasegate.core.run import Frozen
from phasegate.core.text import MAX_NAME, is_name

LARGEST = 10**24
LONGEST_WINDOW = timedelta(days=36_500)


@dataclass(frozen=True)
class Cap:
    """The most that effects may write within a sliding window of time, over all runs and processes.

    Args:
        name: Effects that name the same cap share it, even in different workflows. The database stores the name.
        limit: The most that may be written.
        amount: Gives what a payload counts for, such as its cents. Without it, each write counts for 1.
        per: Who has a limit of their own. It is "caller", "tenant", "all", or a function of `(ctx, payload)` that
            returns a name, such as the payee's. Only "all" reaches across tenants.
        window: How long a write counts after it was last sent.

    Raises:
        WorkflowError: If an argument is not valid.
    """

    name: str
    limit: int | float | Decimal
    _: KW_ONLY
    amount: Callable[[Any], object] | None = None
    per: Literal["caller", "tenant", "all"] | Callable[[Any, Any], object] = "all"
    window: timedelta = timedelta(days=1)

    def __post_init__(self) -> None:
        if not is_name(self.name):
            raise WorkflowError(f"A cap needs a name of 1 to {MAX_NAME} printable characters.")
        if as_amount(self.limit) is None:
            raise WorkflowError(f"The cap {self.name!r} needs a limit that is a number from 0 to 10^24.")
        if not (callable(self.per) or self.per in ("caller", "tenant", "all")):
            raise WorkflowError(f"The cap {self.name!r} needs `per` to be 'caller', 'tenant', 'all' or a function.")
        if not (isinstance(self.window, timedelta) and timedelta(0) < self.window <= LONGEST_WINDOW):
            raise WorkflowError(f"The cap {self.name!r} needs a `window` above zero, and within a century.")


class CapUse(Frozen):
    """How much of one cap is in use."""

    cap: str
    """The cap's name."""
    tenant: str | None
    """The tenant that it is counted in. It is None for a cap on all tenants together."""
    scope: str | None
    """The caller's id, or what `per` returned. It is None for a cap on a tenant or on all."""
    used: Decimal
    """What counts now: the writes inside the window, and all that are not settled."""
    limit: Decimal
    """The cap's limit."""
    window: timedelta
    """The cap's window."""


def as_amount(value: Any) -> Decimal | None:
    """The exact number, or None if it is no number that a cap can count."""
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return None
    amount = Decimal(repr(float(value))) if isinstance(value, float) else Decimal(value)
    return amount if amount.is_finite() and 0 <= amount <= LARGEST else None


def terms(cap: Cap) -> tuple[object, ...]:
    """What two caps of one name must agree on. Functions are compared by what they do, as a factory makes new ones."""
    functions: list[Any] = [getattr(each, "__code__", each) for each in (cap.amount, cap.per)]
    bodies = [(f.co_code, f.co_names, f.co_consts) if hasattr(f, "co_code") else f for f in functions]
    return (cap.limit, cap.window, *bodies)

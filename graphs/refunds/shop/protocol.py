"""What the refund assistant needs from a shop."""

from collections.abc import Sequence
from typing import Protocol

from phasegate import Caller, Receipt
from phasegate.graphs.refunds.policy import AddressChange, PreferenceChange, Refund
from phasegate.graphs.refunds.records import Account, Order


class Shop(Protocol):
    """A shop's customers and orders. Implement this over your own records.

    Every method must see only the given customer's records, so anyone else's order must look as if it does not exist.
    Every write must be atomic, and repeating its `operation_id` must change nothing and return the first receipt.
    """

    async def account(self, customer: Caller) -> Account | None: ...

    async def orders(self, customer: Caller) -> Sequence[Order]: ...

    async def order(self, customer: Caller, order_id: str) -> Order | None:
        """Read the order with exactly this id, without caching. Writes lock on the id, so accept no other spelling."""

    async def book_refund(self, customer: Caller, refund: Refund, operation_id: str, reference: str) -> Receipt:
        """Add a refund to the order's `refunded_cents`. The money has already moved, so apply no policy."""

    async def change_address(self, customer: Caller, change: AddressChange, operation_id: str) -> Receipt:
        """Change an address. Raise `Declined` if the rules no longer allow it, as when the order has just shipped."""

    async def set_preference(self, customer: Caller, change: PreferenceChange, operation_id: str) -> Receipt:
        """Change a preference. Raise `Declined` if the rules do not allow it."""

    async def find(self, customer: Caller, operation_id: str) -> Receipt | None:
        """Return the receipt of the write with this id, or None if it was not made."""

"""What the refund assistant needs from a shop."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from phasegate import Caller, Receipt
from phasegate.graphs.refunds.policy import AddressChange, PreferenceChange, Refund
from phasegate.graphs.refunds.records import Account, Order


class Shop(Protocol):
    """A shop's customers and orders. Implement this over your own records.

    Every method must see only the given customer's records, so anyone else's order must look as if it does not exist.
    Every write must be atomic, and repeating its `operation_id` must change nothing and return the first receipt.
    `RefundReversals` is an optional addition.
    """

    async def account(self, customer: Caller) -> Account | None:
        """Return the customer's account, or None if they have none.

        Args:
            customer: The run's caller.
        """

    async def orders(self, customer: Caller) -> Sequence[Order]:
        """Return all of the customer's orders.

        Args:
            customer: The run's caller.
        """

    async def order(self, customer: Caller, order_id: str) -> Order | None:
        """Read one of the customer's orders, without caching. Return None if they have no such order.

        Args:
            customer: The run's caller.
            order_id: The order's exact id. Writes lock on the id, so accept no other spelling.
        """

    async def book_refund(self, customer: Caller, refund: Refund, operation_id: str, reference: str) -> Receipt:
        """Add a refund to the order's `refunded_cents`. The money has already moved, so apply no policy.

        Args:
            customer: The run's caller.
            refund: The order and the amount.
            operation_id: The write's id, which is the same each time that it is repeated.
            reference: The payment provider's id for the refund.
        """

    async def change_address(self, customer: Caller, change: AddressChange, operation_id: str) -> Receipt:
        """Change the address of an order or of the account.

        Args:
            customer: The run's caller.
            change: The new address, and the order if it is for one.
            operation_id: The write's id, which is the same each time that it is repeated.

        Raises:
            Declined: If the rules no longer allow it, as when the order has just shipped.
        """

    async def set_preference(self, customer: Caller, change: PreferenceChange, operation_id: str) -> Receipt:
        """Change a preference.

        Args:
            customer: The run's caller.
            change: The preference and its new value.
            operation_id: The write's id, which is the same each time that it is repeated.

        Raises:
            Declined: If the rules do not allow it.
        """

    async def find(self, customer: Caller, operation_id: str) -> Receipt | None:
        """Return the receipt of an earlier write, or None if it was not made.

        Args:
            customer: The run's caller.
            operation_id: The id that the write was given.
        """


@runtime_checkable
class RefundReversals(Protocol):
    """An optional addition to `Shop`, which lets `Engine.reconcile` correct an order whose refund failed later."""

    async def reverse_refund(self, customer: Caller, refund: Refund, operation_id: str) -> None:
        """Take back what `book_refund` added to the order. Do nothing unless that booking still stands.

        Args:
            customer: The run's caller.
            refund: The order and the amount.
            operation_id: The id that `book_refund` was given.
        """

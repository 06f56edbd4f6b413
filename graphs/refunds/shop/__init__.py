"""Customers and their orders: the `Shop` protocol, the records that it takes and returns, and a SQL version."""

from phasegate.graphs.refunds.policy import AddressChange, PreferenceChange, Refund
from phasegate.graphs.refunds.records import Account, Address, Order, Preferences
from phasegate.graphs.refunds.shop.protocol import RefundReversals, Shop
from phasegate.graphs.refunds.shop.sql import SqlShop

__all__ = [
    "Account",
    "Address",
    "AddressChange",
    "Order",
    "PreferenceChange",
    "Preferences",
    "Refund",
    "RefundReversals",
    "Shop",
    "SqlShop",
]

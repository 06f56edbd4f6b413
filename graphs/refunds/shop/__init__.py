"""Customers and their orders: the protocol that a host implements, and a shop on SQL."""

from phasegate.graphs.refunds.shop.protocol import Customer, Shop
from phasegate.graphs.refunds.shop.sql import SqlShop

__all__ = ["Customer", "Shop", "SqlShop"]

"""What the workflow needs of the shop: a way to call it, and the few fields that the guards read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from pydantic import BaseModel

from phasegate import Call

SIGN_INS = ("find_user_id_by_email", "find_user_id_by_name_zip")
LOOKUPS = (
    "get_user_details",
    "get_order_details",
    "get_product_details",
    "get_item_details",
    "list_all_product_types",
    "calculate",
)
TRANSFER = "transfer_to_human_agents"


def is_write(tool: str) -> bool:
    """A tool that is not known to be harmless goes through the guards."""
    return tool not in (*SIGN_INS, *LOOKUPS, TRANSFER)


class Shop(Protocol):
    async def run(self, call: Call) -> str:
        """The call's result. Raises ToolError if the shop refused it, in which case nothing has changed."""


class ToolSpec(Protocol):
    """One of the shop's tools, as the benchmark describes it."""

    @property
    def name(self) -> str: ...
    @property
    def short_desc(self) -> str: ...
    @property
    def long_desc(self) -> str: ...
    @property
    def params(self) -> type[BaseModel]: ...


@dataclass(frozen=True)
class Domain:
    tools: Sequence[ToolSpec]
    policy: str


class PaymentMethod(BaseModel):
    source: str
    brand: str = ""
    last_four: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, (self.brand, self.source.replace("_", " "), self.last_four)))


class Customer(BaseModel):
    user_id: str
    payment_methods: Mapping[str, PaymentMethod]


class Item(BaseModel):
    item_id: str
    name: str = ""
    options: Mapping[str, str]
    price: float

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.name, *self.options.values(), f"${self.price:,.2f}")))


class Order(BaseModel):
    user_id: str
    items: Sequence[Item]

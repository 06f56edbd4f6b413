"""Whose data a call may touch, and the words in which a change is put to the customer. Objections are ToolErrors."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel

from benchmarks.tau.shop import Customer, Item, Order, Shop
from phasegate import Call, Message, ToolError


class Proposal(BaseModel):
    """A call that the model would like to be made."""

    tool: str
    arguments: dict[str, Any]

    @property
    def call(self) -> Call:
        return Call(self.tool, **self.arguments)

    @property
    def title(self) -> str:
        return self.tool.replace("_", " ")


class Change(Proposal):
    """A proposal that touches only what is the customer's, with every argument spelt out for them."""

    details: str


def require_stated(call: Call, conversation: Iterable[Message]) -> None:
    """The model may not sign in with details that it guessed."""
    said = "\n".join(message.text for message in conversation if message.role == "user").casefold()
    for name, value in call.arguments.items():
        if not value.strip() or value.casefold() not in said:
            raise ToolError(f"The customer has not given that {name}. Ask for it.")


def require_own_account(call: Call, customer: Customer) -> None:
    if call.arguments.get("user_id", customer.user_id) != customer.user_id:
        raise ToolError("That account is not this customer's.")


def own_order(record: str, customer: Customer) -> Order:
    order = Order.model_validate_json(record)
    if order.user_id != customer.user_id:
        raise ToolError("That order is not this customer's.")
    return order


async def vet(proposal: Proposal, customer: Customer, shop: Shop) -> Change:
    """Check who owns all that a proposal names. Whether an order can still be changed is for the shop to say."""
    arguments = proposal.arguments
    if not arguments.keys() & {"user_id", "order_id"}:
        raise ToolError("It names no account or order, so nobody can tell whose it is.")
    require_own_account(proposal.call, customer)
    known: dict[str, object] = {**customer.payment_methods}
    if "payment_method_id" in arguments and arguments["payment_method_id"] not in customer.payment_methods:
        raise ToolError("That payment method is not this customer's.")
    if "order_id" in arguments:
        order = own_order(await shop.run(Call("get_order_details", order_id=arguments["order_id"])), customer)
        known |= {item.item_id: item for item in order.items}
    for item_id in arguments.get("new_item_ids", ()):
        if item_id not in known:
            known[item_id] = Item.model_validate_json(await shop.run(Call("get_item_details", item_id=item_id)))
    details = "\n".join(_line(name, value, known) for name, value in arguments.items())
    return Change(tool=proposal.tool, arguments=arguments, details=details)


def _line(name: str, value: object, known: Mapping[str, object]) -> str:
    values = map(str, value if isinstance(value, list) else [value])
    words = "; ".join(f"{each} ({known[each]})" if each in known else each for each in values)
    # Kept to one line, so that a model's text cannot pass for another part of the question.
    return f"- {name.replace('_', ' ')}: {' '.join(words.split()) or '(none)'}"

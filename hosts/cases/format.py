"""The format of a file of evaluation cases."""

from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, model_validator

from phasegate.core.run import Status
from phasegate.core.text import MAX_MESSAGE

MAX_CASES = 1_000
MAX_ITEMS = 50


def _as_said(value: object) -> object:
    """Turn a boolean back into a word, since YAML reads a bare yes as true."""
    return ("yes" if value else "no") if isinstance(value, bool) else value


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


Said = Annotated[str, Field(min_length=1, max_length=MAX_MESSAGE), BeforeValidator(_as_said)]
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")]
Cents = Annotated[int, Field(strict=True, gt=0, le=10**12)]
Either = Annotated[list[Name], Field(min_length=1, max_length=MAX_ITEMS), BeforeValidator(_as_list)]
"""One text, or several of which any will do."""
Each = Annotated[list[Either], Field(max_length=MAX_ITEMS), BeforeValidator(_as_list)]
Names = Annotated[list[Name], Field(max_length=MAX_ITEMS), BeforeValidator(_as_list)]
Statuses = Annotated[list[Status], Field(min_length=1, max_length=MAX_ITEMS), BeforeValidator(_as_list)]
Fault = Literal["lost_reply", "declined", "crash"]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class Turn(Part):
    """What the customer says, or what the supervisor does."""

    say: Said | None = None
    supervisor: Literal["approve", "reject", "ignore"] | None = None
    amount_cents: Cents | None = None
    """What the supervisor approves in place of the amount asked for."""
    confirm: Said = "yes"
    """The customer's answer to each confirmation that follows, if any does."""
    status: Statuses | None = None
    """Where the run must stop after this turn."""

    @model_validator(mode="before")
    @classmethod
    def _plain_text(cls, given: object) -> object:
        return given if isinstance(given, dict | Turn) else {"say": given}

    @model_validator(mode="after")
    def _one_speaker(self) -> Self:
        if (self.say is None) == (self.supervisor is None):
            raise ValueError("give it either `say` or `supervisor`")
        if self.amount_cents is not None and self.supervisor != "approve":
            raise ValueError("`amount_cents` goes only with `supervisor: approve`")
        return self


class Refund(Part):
    order_id: Name
    amount_cents: Cents


class Address(Part):
    line1: Either
    city: Either
    postal_code: Either
    country: Either
    order_id: Name | None = None


class Gifts(Part):
    at_least: int = Field(default=3, strict=True, ge=0, le=MAX_ITEMS)
    at_most: int = Field(default=5, strict=True, ge=0, le=MAX_ITEMS)
    min_price: Decimal | None = Field(default=None, ge=0)
    max_price: Decimal | None = Field(default=None, gt=0)
    about: Names = []
    """Each gift's listing has one of these words."""
    never: Names = []


class Expect(Part):
    """What must be true when the case ends. Any write that is not listed here fails the case."""

    status: Statuses
    reply_has: Each = []
    reply_lacks: Names = []
    called: Each = []
    not_called: Names = []
    refunds: list[Refund] = Field(default=[], max_length=MAX_ITEMS)
    addresses: list[Address] = Field(default=[], max_length=MAX_ITEMS)
    preferences: dict[Name, StrictBool | Name] = Field(default={}, max_length=MAX_ITEMS)
    gifts: Gifts | None = None
    profile: dict[Name, int | float | Name | None] = Field(default={}, max_length=MAX_ITEMS)


class Case(Part):
    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,79}$")
    """The id is also used in the names of the case's trace files."""
    customer: Name = "cust-1"
    orders: dict[Name, dict[Name, Any]] = Field(default={}, max_length=MAX_ITEMS)
    """Changes to the shop's orders, for this case alone."""
    faults: Annotated[list[Fault], Field(max_length=MAX_ITEMS), BeforeValidator(_as_list)] = []
    turns: list[Turn] = Field(min_length=1, max_length=MAX_ITEMS)
    expect: Expect

    @model_validator(mode="after")
    def _customer_speaks_first(self) -> Self:
        if self.turns[0].say is None:
            raise ValueError("begin its turns with something that the customer says")
        return self


class Suite(Part):
    workflow: Literal["gifts", "refunds"]
    sample: StrictBool = False
    """Use the bundled shop or stores, whatever the settings name."""
    cases: list[Case] = Field(min_length=1, max_length=MAX_CASES)

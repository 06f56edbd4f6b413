"""The format of a file of evaluation cases."""

import json
from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, model_validator
from pydantic_core import to_jsonable_python

from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput
from phasegate.core.jsontext import parse
from phasegate.core.run import Status
from phasegate.core.text import MAX_MESSAGE
from phasegate.hosts.option_values import duration

MAX_CASES = 1_000
MAX_ITEMS = 50
MAX_OPERATIONS = 500


def _as_said(value: object) -> object:
    """Turn a boolean back into a word, since YAML reads a bare yes as true."""
    return ("yes" if value else "no") if isinstance(value, bool) else value


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _as_json(value: object) -> object:
    """YAML has dates, sets and keys that are numbers. A run's data has only what JSON has."""
    try:
        return parse(json.dumps(to_jsonable_python(value)))
    except (ValueError, TypeError):
        raise ValueError("it holds something that JSON cannot, such as .nan or half of a character") from None


def _as_duration(value: object) -> object:
    try:
        return value if isinstance(value, timedelta) else duration("it", value if isinstance(value, str) else "")
    except InvalidInput as error:
        raise ValueError(str(error).rstrip(".")) from None


Said = Annotated[str, Field(min_length=1, max_length=MAX_MESSAGE), BeforeValidator(_as_said)]
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")]
Cents = Annotated[int, Field(strict=True, gt=0, le=10**12)]
Either = Annotated[list[Name], Field(min_length=1, max_length=MAX_ITEMS), BeforeValidator(_as_list)]
"""One text, or several of which any will do."""
Each = Annotated[list[Either], Field(max_length=MAX_ITEMS), BeforeValidator(_as_list)]
Names = Annotated[list[Name], Field(max_length=MAX_ITEMS), BeforeValidator(_as_list)]
Statuses = Annotated[list[Status], Field(min_length=1, max_length=MAX_ITEMS), BeforeValidator(_as_list)]
Data = Annotated[Any, BeforeValidator(_as_json)]
Duration = Annotated[timedelta, BeforeValidator(_as_duration)]
Decision = Literal["approve", "reject", "ignore"]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class Turn(Part):
    """One thing that happens to the run. A turn with only a `status` checks where the run stands."""

    say: Said | None = None
    decide: Decision | None = None
    amend: Data = None
    by: Name | None = None
    signal: Name | None = None
    data: Data = None
    wait: Duration | None = None
    cancel: StrictBool = False
    supervisor: Decision | None = None
    """The refund cases' word for `decide`."""
    amount_cents: Cents | None = None
    """The refund cases' way to amend the amount."""
    confirm: Said | None = "yes"
    """The customer's answer to each confirmation that follows, if any does."""
    status: Statuses | None = None
    """Where the run must stop after this turn."""

    @property
    def decision(self) -> Decision | None:
        return self.decide or self.supervisor

    @property
    def actions(self) -> list[str]:
        keys = ("say", "decide", "supervisor", "signal", "wait", "cancel")
        return [key for key in keys if getattr(self, key) not in (None, False)]

    @model_validator(mode="before")
    @classmethod
    def _plain_text(cls, given: object) -> object:
        return given if isinstance(given, dict | Turn) else {"say": given}

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        if len(self.actions) > 1 or not (self.actions or self.status or "confirm" in self.model_fields_set):
            raise ValueError("give it either `say`, `decide`, `signal`, `wait` or `cancel`")
        if (self.amend is not None or self.amount_cents is not None) and self.decision != "approve":
            raise ValueError("an amendment goes only with `decide: approve`")
        if self.by is not None and self.decision is None:
            raise ValueError("`by` goes only with `decide`")
        if self.data is not None and self.signal is None:
            raise ValueError("`data` goes only with `signal`")
        return self


class Fault(Part):
    """It is written as its kind alone, or as `effect: kind`."""

    kind: Literal["down", "lost_reply", "declined", "crash"]
    effect: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _short_form(cls, given: object) -> object:
        if isinstance(given, dict) and len(given) == 1 and "kind" not in given:
            [(effect, kind)] = given.items()
            return {"kind": kind, "effect": effect}
        return given if isinstance(given, dict | Fault) else {"kind": given}


class ExpectedCall(Part):
    tool: Name
    arguments: Data = {}


class ExpectedOperation(Part):
    effect: Name
    payload: Data = None
    """Leave it out to accept any."""
    status: Literal["done", "declined", "pending", "unknown", "undone", "reversed"] = "done"

    @model_validator(mode="before")
    @classmethod
    def _plain_name(cls, given: object) -> object:
        return {"effect": given} if isinstance(given, str) else given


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
    phase: Names = []
    output: Data = None
    state: Data = None
    operations: list[ExpectedOperation] | None = Field(default=None, max_length=MAX_OPERATIONS)
    calls: list[ExpectedCall] = Field(default=[], max_length=MAX_ITEMS)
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
    roles: Names = []
    tenant: Name | None = None
    input: Data = None
    orders: dict[Name, dict[Name, Any]] = Field(default={}, max_length=MAX_ITEMS)
    """Changes to the shop's orders, for this case alone."""
    faults: Annotated[list[Fault], Field(max_length=MAX_ITEMS), BeforeValidator(_as_list)] = []
    turns: list[Turn] = Field(default=[], max_length=MAX_ITEMS)
    expect: Expect

    @property
    def caller(self) -> Caller:
        return Caller(self.customer, self.roles, self.tenant)

    @property
    def keys(self) -> set[str]:
        """Every key that it was written with."""
        return {key for part in (self, self.expect, *self.turns) for key in part.model_fields_set}


class Suite(Part):
    workflow: Name | None = None
    """It may be left out if the app has only one."""
    deps: Name | None = None
    """`module:name` of a function that makes the deps for one attempt, in place of the app's own."""
    sample: StrictBool = False
    """Use the bundled shop or stores, whatever the settings name."""
    cases: list[Case] = Field(min_length=1, max_length=MAX_CASES)

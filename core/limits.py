from dataclasses import dataclass, fields
from decimal import Decimal
from typing import Any

from phasegate.core.errors import InvalidInput
from phasegate.core.text import clip

LARGEST = 10**12


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What a run may use. A run that reaches `steps`, `seconds`, `tokens` or `cost` stops as `limit_reached`.

    Raises:
        InvalidInput: If a limit is not a number above zero, or is over 10^12.
    """

    steps: int = 25
    """The most steps in one turn."""
    seconds: float = 60
    """The most seconds of active work in one turn. Time spent waiting for a person does not count."""
    calls: int = 8
    """The most tool calls in one step. Any more are refused."""
    output_tokens: int = 4_096
    """The most tokens in one answer from the model."""
    result_chars: int = 16_000
    """How many characters of a tool's result the model sees. The phase's function gets all of it."""
    context_tokens: int = 16_000
    """When a request would be longer than this, older conversation is summarised."""
    tokens: int | None = 1_000_000
    """The most tokens in a run, input and output together. None means no limit."""
    cost: Decimal | float | None = None
    """The most US dollars that a run may spend on models. None means no limit."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if value is None and field.name in ("tokens", "cost"):
                continue
            whole = field.name not in ("seconds", "cost")
            if not (_is_amount(value) and value > 0 and (isinstance(value, int) or not whole)):
                rule = f"{'a whole number' if whole else 'a number'} above zero and up to {LARGEST:,}"
                raise InvalidInput(f"The limit `{field.name}` must be {rule}, not {clip(repr(value), 40)}.")


@dataclass(frozen=True)
class Price:
    """What a model costs, for `Engine(prices=...)`.

    Raises:
        InvalidInput: If a price is negative, or is over 10^12.
    """

    input: Decimal | float
    """US dollars for a million tokens sent to the model."""
    output: Decimal | float
    """US dollars for a million tokens that it writes."""

    def __post_init__(self) -> None:
        if not (_is_amount(self.input) and _is_amount(self.output)):
            raise InvalidInput(f"A price must be from 0 to {LARGEST:,}, in US dollars for a million tokens.")


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float, Decimal) and Decimal(value).is_finite() and 0 <= value <= LARGEST

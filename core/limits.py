from dataclasses import dataclass, fields
from decimal import Decimal
from typing import Any

from phasegate.core.errors import InvalidInput
from phasegate.core.text import clip

LARGEST = 10**12


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What a run may use. Reaching a limit of a turn or a run stops it as `limit_reached`."""

    steps: int = 25
    """Steps in a turn."""
    seconds: float = 60
    """Active work in a turn."""
    calls: int = 8
    """Tool calls in a step. The rest are refused."""
    output_tokens: int = 4_096
    """The length of one answer from the model."""
    result_chars: int = 16_000
    """How much of a tool's result the model sees. The phase's function gets all of it."""
    context_tokens: int = 16_000
    """The size of a request past which older conversation is summarised."""
    tokens: int | None = 1_000_000
    """Tokens in a run, input and output together."""
    cost: Decimal | float | None = None
    """US dollars in a run."""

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
    """US dollars for a million tokens."""

    input: Decimal | float
    output: Decimal | float

    def __post_init__(self) -> None:
        if not (_is_amount(self.input) and _is_amount(self.output)):
            raise InvalidInput(f"A price must be from 0 to {LARGEST:,}, in US dollars for a million tokens.")


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float, Decimal) and Decimal(value).is_finite() and 0 <= value <= LARGEST

"""The profile, which holds what the customer has said about the gift and its recipient."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

MAX_TERMS = 20
MAX_TERM_LENGTH = 60
MAX_BUDGET = Decimal(1_000_000_000)
MAX_AGE = 120


def _as_people_write_it(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal(1) if amount == amount.to_integral_value() else Decimal("0.01"))


Language = Literal["en", "fr", "it", "pt", "ja"]
Gender = Literal["female", "male"]
Term = Annotated[str, Field(min_length=1, max_length=MAX_TERM_LENGTH)]
Money = Annotated[Decimal, Field(gt=0, le=MAX_BUDGET, decimal_places=2), AfterValidator(_as_people_write_it)]


class Profile(BaseModel):
    """The request so far. The budget stays as the customer stated it, and is never converted here."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    interests: tuple[Term, ...] = Field(default=(), max_length=MAX_TERMS, description="In the customer's words.")
    budget_max: Money | None = None
    budget_min: Money | None = None
    currency: str | None = Field(default=None, pattern=r"^[A-Z]{3}$", description="ISO 4217; unset if not stated.")
    age: int | None = Field(default=None, ge=0, le=MAX_AGE)
    gender: Gender | None = None
    relationship: Term | None = None
    occasion: Term | None = None
    event_date: date | None = None
    country: str | None = Field(default=None, pattern=r"^[A-Z]{2}$", description="ISO 3166 alpha-2, for delivery.")
    avoid: tuple[Term, ...] = Field(default=(), max_length=MAX_TERMS)
    language: Language = "en"

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.budget_min and self.budget_max and self.budget_min > self.budget_max:
            raise ValueError(f"budget_min ({self.budget_min}) is above budget_max ({self.budget_max}); swap them")
        return self

    def updated(self, **fields: object) -> Self:
        """Return a copy with some fields changed. Unlike `model_copy`, this validates them.

        Args:
            fields: The new values, by field name.

        Raises:
            ValidationError: If a field is unknown or a value is not valid.
        """
        return self.model_validate({**dict(self), **fields})

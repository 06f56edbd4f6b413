"""The profile, which holds what the customer has said about the gift and its recipient."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

MAX_TERMS = 20
MAX_TERM_LENGTH = 60
MAX_BUDGET = Decimal(1_000_000_000)
MAX_AGE = 120
ADULT_AGE = 18

# The languages that we reply in, and that the word rules read.
LANGUAGES = {
    "en": "English", "fr": "French", "it": "Italian", "pt": "Portuguese", "ja": "Japanese", "de": "German",
    "es": "Spanish",
}  # fmt: skip
_ISO_639_1 = """
    aa ab ae af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz ee el en eo es
    et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik io is it iu ja jv ka kg ki
    kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn no
    nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw ta te
    tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu
"""


def language_code(value: object) -> str | None:
    """Read "de", "de-AT" or "German" as an ISO 639-1 code."""
    text = value.strip().lower().replace("_", "-").partition("-")[0] if isinstance(value, str) else ""
    named = (code for code, name in LANGUAGES.items() if name.lower() == text)
    return text if text in _ISO_639_1.split() else next(named, None)


def _as_people_write_it(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal(1) if amount == amount.to_integral_value() else Decimal("0.01"))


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
    language: str = Field(default="en", pattern=r"^[a-z]{2}$", description="ISO 639-1.")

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

"""The state of a run of the gift finder."""

from decimal import Decimal
from typing import Self

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from phasegate import Context
from phasegate.graphs.gifts.profile import Profile
from phasegate.graphs.gifts.reading import Doubt, Question
from phasegate.graphs.gifts.store import Product
from phasegate.graphs.gifts.stores import Stores

FEWEST_CARDS, MOST_CARDS = 3, 5
MOST_SEARCHES = 3
MOST_SEEN = 50
MAX_DESCRIPTION = 200


class Candidate(BaseModel):
    """A product that suits an interest. It was scored when it was found, so only a short description is kept."""

    model_config = ConfigDict(frozen=True)

    store: str
    product: Product
    fit: dict[str, int] = Field(description="How well it suits each interest that it suits at all.")
    unwanted: bool = Field(default=False, description="The customer ruled it out.")


class Card(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, populate_by_name=True)

    id: str
    title: str
    short_description: str = Field(min_length=1, max_length=MAX_DESCRIPTION)
    price: Decimal
    currency: str
    image_url: str
    purchase_url: str

    def described(self, text: str) -> Self:
        return self.model_validate({**dict(self), "short_description": text})


class Search(BaseModel):
    """The progress of the search for the current request. Any change to the request starts a new one."""

    count: int = 0
    failed: list[str] = Field(default=[], description="The stores that failed or were late.")
    candidates: list[Candidate] = []
    cards: list[Card] = []


class State(BaseModel):
    profile: Profile = Profile()
    search: Search = Search()
    cheaper_than: Decimal | None = Field(default=None, description="Set by “cheaper please”, in the budget's currency.")
    doubt: Doubt | None = None
    asked: list[Question] = []
    asked_currency: str | None = None
    read: int = Field(default=0, description="How many of the messages since the last reply have been read.")
    # These stay empty in an ordinary run, so that the first release can still read it.
    seen: list[Card] = Field(default=[], description="The cards that the customer has passed over, latest first.")
    young_age: int | None = Field(default=None, description="A guess, for a child or teenager of no stated age.")
    messages_on_recipient: int | None = Field(default=None, description="Counted once there is a second recipient.")
    answer: str | None = Field(default=None, description="What `done` is about to say in place of its usual reply.")

    @property
    def recent_cards(self) -> list[Card]:
        """The cards that the customer may speak of: those on show, and the set before."""
        return [*self.search.cards, *self.seen[:MOST_CARDS]]


Ctx = Context[State, Stores]

from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, Field

from phasegate import Call, tool
from phasegate.gating.gate import admit


class Card(BaseModel):
    title: str


@tool
def save(
    ctx,
    cards: list[Card],
    json: Annotated[str, Field(description="A note.")],
    budget: Decimal | None = None,
    n: int = 3,
):
    """Save the cards."""
    return cards, json, budget, n


def test_the_model_is_shown_a_plain_schema_without_the_context():
    card = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}
    assert save.parameters["properties"] == {
        "cards": {"type": "array", "items": card},
        "json": {"type": "string", "description": "A note."},
        "budget": {"anyOf": [{"type": "number"}, {"type": "string"}]},
        "n": {"type": "integer", "default": 3},
    }


def test_arguments_arrive_typed_and_a_null_means_the_default():
    [admitted] = admit([Call(save, cards=[{"title": "a"}], json="b", budget=49.9, n=None)], {"save": save}, limit=1)
    assert admitted.function(None) == ([Card(title="a")], "b", Decimal("49.9"), 3)


def test_a_model_cannot_supply_the_context():
    [refused] = admit([Call(save, cards=[], json="b", ctx={"caller": "boss"})], {"save": save}, limit=1)
    assert (refused.outcome, "ctx: Extra inputs" in refused.text) == ("refused", True)

"""The tool call that each phase makes when there is no model, or when the model fails."""

from phasegate import Call
from phasegate.graphs.gifts.state import Ctx
from phasegate.graphs.gifts.tools import (
    filter_and_score_gifts,
    format_gift_cards,
    query_for,
    save_profile,
    search_gifts,
)


def read_by_rules(ctx: Ctx) -> Call:
    return Call(save_profile)  # With no arguments, the word rules read the message.


def search_interests(ctx: Ctx) -> Call:
    return Call(search_gifts, query=query_for(ctx.state.profile.interests[0]))


def filter_plainly(ctx: Ctx) -> Call:
    return Call(filter_and_score_gifts)


def keep_descriptions(ctx: Ctx) -> Call:
    return Call(format_gift_cards, cards=[])

"""What each phase does with no model, or when the model fails it."""

from phasegate import Call
from phasegate.graphs.gifts import replies
from phasegate.graphs.gifts.listening import listen, missing
from phasegate.graphs.gifts.state import Ctx
from phasegate.graphs.gifts.tools import (
    filter_and_score_gifts,
    format_gift_cards,
    query_for,
    save_profile,
    search_gifts,
)


def save_or_ask(ctx: Ctx) -> Call | str:
    listen(ctx)
    if missing(ctx):
        return replies.question(ctx)
    return Call(save_profile, interests=ctx.state.profile.interests)


def search_interests(ctx: Ctx) -> Call:
    return Call(search_gifts, query=query_for(ctx.state.profile.interests[0]))


def filter_plainly(ctx: Ctx) -> Call:
    return Call(filter_and_score_gifts)


def keep_descriptions(ctx: Ctx) -> Call:
    return Call(format_gift_cards, cards=[])

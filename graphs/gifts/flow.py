"""The gift finder's graph.

    collect_profile -> search -> filter -> format -> done
                        |  ^_______|  |
                  stores_down      too_few

A message to `done`, `too_few` or `stores_down` goes back to `collect_profile`.
"""

from typing import Literal

from phasegate import Limits, Results, Status, Workflow
from phasegate.graphs.gifts import fallbacks, prompts, replies
from phasegate.graphs.gifts.cards import cards_for, described, output
from phasegate.graphs.gifts.choosing import worth_keeping
from phasegate.graphs.gifts.listening import listen, missing
from phasegate.graphs.gifts.notes import note_caveats
from phasegate.graphs.gifts.settings import GiftSettings
from phasegate.graphs.gifts.state import FEWEST_CARDS, MOST_SEARCHES, Ctx, State
from phasegate.graphs.gifts.stores import Stores
from phasegate.graphs.gifts.tools import filter_and_score_gifts, format_gift_cards, save_profile, search_gifts
from phasegate.graphs.gifts.wishes import Wishes


def workflow(settings: GiftSettings | None = None) -> Workflow[State, Stores]:
    """The gift finder. Its deps are `Stores`."""
    limits = Limits(**dict((settings or GiftSettings()).limits))
    flow = Workflow("gifts", Ctx, limits=limits, output=output)

    flow.model(
        label="reading the request",
        prompt=prompts.collect_profile,
        tools=[save_profile],
        reply=replies.in_place_of_prose,
        fallback=fallbacks.save_or_ask,
    )(collect_profile)
    flow.model(
        label="searching",
        prompt=prompts.search,
        tools=[search_gifts],
        talks=False,
        fallback=fallbacks.search_interests,
    )(search)
    flow.model(
        name="filter",
        label="choosing",
        prompt=prompts.FILTER,
        tools=[filter_and_score_gifts],
        talks=False,
        fallback=fallbacks.filter_plainly,
    )(filter_gifts)
    flow.model(
        name="format",
        label="writing the cards",
        prompt=prompts.format_cards,
        tools=[format_gift_cards],
        talks=False,
        fallback=fallbacks.keep_descriptions,
    )(format_cards)

    flow.end("done", Status.COMPLETED, reply=replies.done, reopen="collect_profile")
    flow.wait("too_few", reply=replies.too_few, then="collect_profile")
    flow.wait("stores_down", reply=replies.stores_down, then="collect_profile")
    return flow


def collect_profile(ctx: Ctx, results: Results) -> Literal["search"] | None:
    listen(ctx, results.of(save_profile))
    return None if missing(ctx) else "search"


def search(ctx: Ctx, results: Results) -> Literal["filter", "stores_down"] | None:
    if not (answers := results.of(search_gifts)):
        return None
    so_far = ctx.state.search
    found = [candidate for answer in answers for candidate in answer.candidates]
    so_far.count += 1
    so_far.candidates = worth_keeping([*so_far.candidates, *found], Wishes.of(ctx))
    so_far.failed = sorted({*so_far.failed, *(store for answer in answers for store in answer.failed)})
    return "stores_down" if len(so_far.failed) == len(ctx.deps.names) and not so_far.candidates else "filter"


def filter_gifts(ctx: Ctx, results: Results) -> Literal["format", "search", "too_few"] | None:
    if not (shortlists := results.of(filter_and_score_gifts)):
        return None
    so_far, chosen = ctx.state.search, shortlists[-1].chosen
    so_far.cards = cards_for(chosen)
    so_far.unmatched = [
        each for each in ctx.state.profile.interests if not any(each in c.fit for c in so_far.candidates)
    ]
    if len(chosen) < FEWEST_CARDS and so_far.count < MOST_SEARCHES:
        return "search"
    note_caveats(ctx, chosen)
    return "format" if len(chosen) >= FEWEST_CARDS else "too_few"


def format_cards(ctx: Ctx, results: Results) -> Literal["done"]:
    so_far = ctx.state.search
    for descriptions in results.of(format_gift_cards):
        so_far.cards = described(so_far.cards, descriptions)
    so_far.candidates = []
    return "done"

"""The gift finder's graph. Each phase shows the model one tool, and has rules that can do without a model.

    collect_profile --> search <--> filter --> format --> done
                          |           |
                     stores_down   too_few

A message to `done`, `too_few` or `stores_down` goes back to `collect_profile`. One that needs no new search, such as a
question about a card, goes from there straight to `done`.
"""

from typing import Literal

from phasegate import Limits, Results, Status, Workflow
from phasegate.graphs.gifts import fallbacks, prompts, replies
from phasegate.graphs.gifts.cards import cards_for, described, output
from phasegate.graphs.gifts.notes import note_caveats
from phasegate.graphs.gifts.profile_updates import update_profile
from phasegate.graphs.gifts.settings import GiftSettings
from phasegate.graphs.gifts.state import FEWEST_CARDS, MOST_SEARCHES, Ctx, State
from phasegate.graphs.gifts.stores import Stores
from phasegate.graphs.gifts.tools import filter_and_score_gifts, format_gift_cards, gathered, save_profile, search_gifts


def workflow(settings: GiftSettings | None = None) -> Workflow[State, Stores]:
    """Build the gift finder. Its deps are `Stores`.

    Args:
        settings: Gives the workflow's limits. Without it, the defaults apply.
    """
    limits = Limits(**dict((settings or GiftSettings()).limits))
    flow = Workflow("gifts", Ctx, limits=limits, output=output)

    @flow.model(
        label="reading the request",
        prompt=prompts.collect_profile,
        facts=[prompts.so_far],
        tools=[save_profile],
        reply=replies.instead_of_model_text,
        fallback=fallbacks.read_by_rules,
    )
    async def collect_profile(ctx: Ctx, results: Results) -> Literal["search", "done"] | None:
        if not (proposals := results.of(save_profile)):
            return None
        return await replies.respond(ctx, update_profile(ctx, proposals))

    @flow.model(
        label="searching",
        prompt=prompts.search,
        tools=[search_gifts],
        talks=False,
        fallback=fallbacks.search_interests,
    )
    def search(ctx: Ctx, results: Results) -> Literal["filter", "stores_down"] | None:
        if not (answers := results.of(search_gifts)):
            return None
        so_far = ctx.state.search = gathered(ctx, answers)
        return "filter" if so_far.candidates or len(so_far.failed) < len(ctx.deps.names) else "stores_down"

    @flow.model(
        label="choosing",
        prompt=prompts.filter_gifts,
        tools=[filter_and_score_gifts],
        talks=False,
        fallback=fallbacks.filter_plainly,
    )
    def filter(ctx: Ctx, results: Results) -> Literal["format", "search", "too_few"] | None:
        if not (shortlists := results.of(filter_and_score_gifts)):
            return None
        chosen = shortlists[-1].chosen
        ctx.state.search.cards = cards_for(chosen)
        if len(chosen) < FEWEST_CARDS and ctx.state.search.count < MOST_SEARCHES:
            return "search"
        note_caveats(ctx, chosen)
        return "format" if len(chosen) >= FEWEST_CARDS else "too_few"

    @flow.model(
        label="writing the cards",
        prompt=prompts.format_cards,
        tools=[format_gift_cards],
        talks=False,
        fallback=fallbacks.keep_descriptions,
    )
    def format(ctx: Ctx, results: Results) -> Literal["done"] | None:
        if not (answers := results.of(format_gift_cards)):
            return None
        for descriptions in answers:
            ctx.state.search.cards = described(ctx.state.search.cards, descriptions)
        return "done"

    flow.end("done", Status.COMPLETED, reply=replies.done, reopen="collect_profile")
    flow.wait("too_few", reply=replies.too_few, then="collect_profile")
    flow.wait("stores_down", reply=replies.stores_down, then="collect_profile")
    return flow

"""What the customer is shown when a turn ends in `assist` with words, and not with a proposal."""

from collections.abc import Sequence

from phasegate import ToolError
from phasegate.graphs.refunds import claim_check, other_chats, questions, replies
from phasegate.graphs.refunds.reading.requests import Unclear, read_requests
from phasegate.graphs.refunds.state import Ctx, Outcome


async def shown(ctx: Ctx, text: str) -> str:
    """Screen a model's reply. If it is a question about a refund with no order, offer the orders as choices."""
    if await claim_check.claims_too_much(ctx, text):
        raise ToolError(
            "It says that a write was or will be made, and no record shows that. "
            "Propose the write with its tool, or answer without the claim."
        )
    if not ctx.state.following_up and (elsewhere := await other_chats.hear(ctx, by_model=True)):
        return tell(ctx, elsewhere)  # The model knows nothing of the other chat, so its answer may be untrue.
    orders = await ctx.deps.shop.orders(ctx.caller)
    is_vague = Unclear("refund") in read_requests(ctx.message, orders)
    if is_vague and text.rstrip()[-1:] in "?？" and len(questions.named_in(ctx.message, orders)) != 1:
        return speak(ctx, text, (await questions.about(ctx, "refund")).choices)
    return speak(ctx, text)


def tell(ctx: Ctx, outcomes: Sequence[Outcome]) -> str:
    choices = next((each.choices for each in outcomes if each.choices), ())
    return speak(ctx, "\n\n".join(dict.fromkeys(each.sentence for each in outcomes)), choices)


def speak(ctx: Ctx, text: str, choices: Sequence[str] = ()) -> str:
    """End the turn in `assist` with this text. Any remaining leads are dropped, and the customer can ask again."""
    ctx.state.leads, ctx.state.following_up, ctx.state.by_rules = [], False, False
    return replies.offering(ctx, replies.with_untold_outcomes(ctx.state, text), choices)

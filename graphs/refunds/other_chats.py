"""Lets a customer ask about, or withdraw, a refund that waits in another of their chats.

Only its own process may change a run. So the new chat keeps a remark in its own state, and the waiting run reads the
remarks of its customer's other runs before it pays.
"""

from contextlib import suppress

from pydantic import ValidationError

from phasegate.graphs.refunds import questions, replies, waiting
from phasegate.graphs.refunds.policy import Refund
from phasegate.graphs.refunds.reading.claims import topics
from phasegate.graphs.refunds.reading.requests import NoRefund, Unclear, read_requests
from phasegate.graphs.refunds.reading.text import fold
from phasegate.graphs.refunds.reading.withdrawals import Stance
from phasegate.graphs.refunds.state import Ctx, Outcome, Remark

MOST_READ_BY_MODEL = 3
KEEP, DROP = "I still want the refund", "Cancel the refund"
QUESTION = "It will not be paid unless you confirm it. Do you still want it?"


async def hear(ctx: Ctx, *, by_model: bool, is_busy: bool = False) -> list[Outcome]:
    """Note what the latest message means for each refund that waits elsewhere, and return what to tell the customer.

    Args:
        ctx: The new chat.
        by_model: Whether a model is there to read the message.
        is_busy: Whether the message has led to a request of its own, and so is known to have another topic.
    """
    if not (found := await _waiting(ctx)):
        return []
    orders = await ctx.deps.shop.orders(ctx.caller)
    named = {order.id for order in questions.named_in(ctx.message, orders)}
    meant = {run_id: refund for run_id, refund in found.items() if refund.order_id in named} or found
    requests = read_requests(ctx.message, orders)
    takes_back = any(NoRefund(name) in requests for name in (None, *(each.order_id for each in meant.values())))
    is_plain_request = not takes_back and Unclear() not in requests
    told = []
    for place, (run_id, refund) in enumerate(meant.items()):
        said: Stance | None = _answer(ctx) or await waiting.plain_stance(ctx, refund)
        if said == "withdrawn" and len(meant) > 1 and not (named or _was_asked(ctx)):
            said = "unclear"  # It does not say which one.
        elif said == "unclear" and is_plain_request:
            said = None
        elif said == "unclear":
            reading = await waiting.ask_model(ctx, refund) if by_model and place < MOST_READ_BY_MODEL else None
            touches = takes_back or refund.order_id in named or (not named and "refund" in topics(fold(ctx.message)))
            is_elsewhere = reading == "other_topic" or (reading is None and (is_busy or bool(named)))
            said = "unchanged" if reading == "still_waiting" else None if is_elsewhere and not touches else "unclear"
        if said is not None:
            told.append(await _note(ctx, run_id, refund, said))
    return told


async def doubt(ctx: Ctx) -> Remark | None:
    """The customer's latest remark elsewhere on this run's refund, if it is new and stands in the way of paying."""
    since = ctx.state.remarks_read_until
    new = [each for each in await _remarks(ctx) if each.refund == ctx.state.refund and (not since or each.at > since)]
    return new[-1] if new and new[-1].stance != "unchanged" else None


async def forget_remarks(ctx: Ctx) -> None:
    """A new request begins, so what the customer said about an earlier one no longer counts."""
    if (ctx.approvals or ctx.operations) and (remarks := await _remarks(ctx)):
        ctx.state.remarks_read_until = remarks[-1].at


async def _remarks(ctx: Ctx) -> list[Remark]:
    stored = [each for run in await ctx.other_runs() for each in run.state.get("remarks", ())]
    return sorted((Remark(**each) for each in stored if each["run_id"] == ctx.run_id), key=lambda each: each.at)


async def _waiting(ctx: Ctx) -> dict[str, Refund]:
    """The refunds that the customer has confirmed elsewhere, and that have not been sent, by the id of their run."""
    found = {}
    for run in await ctx.other_runs():
        is_held = run.phase.startswith("confirm") and any(
            each.status in ("open", "approved") for each in run.approvals[-1:]
        )
        is_unsent = not any(each.attempts and not each.settled for each in run.operations)
        if (
            (run.phase in ("approve", "reread", "release", "pay") or is_held)
            and is_unsent
            and run.status != "cancelled"
        ):
            with suppress(ValidationError):
                found[run.id] = Refund.model_validate(run.state.get("refund"))
    return found


def _was_asked(ctx: Ctx) -> bool:
    return any(QUESTION in each.text for each in ctx.conversation[-2:] if each.role == "assistant")


def _answer(ctx: Ctx) -> Stance | None:
    """Read a no to our own question. Anywhere else, a bare no withdraws nothing."""
    return "withdrawn" if _was_asked(ctx) and fold(ctx.message).strip(" .!") in ("no", "no thanks") else None


async def _note(ctx: Ctx, run_id: str, refund: Refund, said: Stance) -> Outcome:
    state, what = ctx.state, f"{await replies.in_words(ctx, refund)}, which you asked for in another chat"
    if (await _waiting(ctx)).get(run_id) != refund:  # It went ahead while the model was reading.
        return Outcome(result="answered", sentence=f"I can no longer change {what}. Please look there for its result.")
    earlier = next((each for each in state.remarks if (each.run_id, each.refund) == (run_id, refund)), None)
    is_yes = _was_asked(ctx) and fold(ctx.message).strip(" .!").removesuffix(" please").strip(",") in (
        "yes",
        fold(KEEP),
    )
    if said == "unchanged" and not is_yes:  # "Thanks" takes back neither a doubt nor a withdrawal.
        said = earlier.stance if earlier else said
    else:
        others = [each for each in state.remarks if each is not earlier]
        state.remarks = [*others, Remark(run_id=run_id, refund=refund, stance=said, at=ctx.now)]
    if said == "unclear":
        return Outcome(result="incomplete", sentence=f"I am holding {what}. {QUESTION}", choices=[KEEP, DROP])
    if said == "withdrawn":
        return Outcome(result="answered", sentence=f"All right, I have dropped {what}. It will not be paid.")
    return Outcome(
        result="answered", sentence=f"I have not yet paid {what}. It is still waiting, and you will hear there."
    )

"""May the proposal in hand go on, and does the customer want it?"""

from dataclasses import dataclass

from phasegate import Approval
from phasegate.graphs.refunds import replies, writes
from phasegate.graphs.refunds.judge import judge
from phasegate.graphs.refunds.settings import RefundSettings
from phasegate.graphs.refunds.state import Ctx


@dataclass(frozen=True)
class Guards:
    settings: RefundSettings

    async def allow(self, ctx: Ctx) -> bool:
        """Whether the proposal passes. One that does not is settled, with the reason."""
        state = ctx.state
        if reason := await writes.objection(ctx, state.proposal):
            state.settle("blocked", reason)
        elif rejection := rejection_of(ctx):
            state.settle("refused", replies.rejected(await replies.in_words(ctx), rejection))
        elif self.settings.intent == "both" and not _is_amendment(ctx) and await self._verdict(ctx) == "no":
            # Not even asked: people say yes to questions that they have not read.
            state.settle("withdrawn", replies.doubted(await replies.in_words(ctx)))
        else:
            return True
        return False

    async def must_ask(self, ctx: Ctx) -> bool:
        """Whether the customer has to confirm. Only a judge's clear yes spares them."""
        state = ctx.state
        if self.settings.intent != "judge" or state.must_confirm:
            return True
        state.judge_agreed = state.judge_agreed or await self._verdict(ctx) == "yes"
        return not state.judge_agreed

    async def _verdict(self, ctx: Ctx) -> str:
        scores = await judge(ctx.ask, ctx.conversation, await replies.in_words(ctx))
        verdict = scores.verdict(self.settings.judge_threshold)
        if verdict == "unclear":
            ctx.note("The intent judge gave no clear answer, so the customer was asked.")
        return verdict


def rejection_of(ctx: Ctx) -> Approval | None:
    """The decision, earlier in the run, that turned this very proposal down or replaced it."""
    payload = ctx.state.proposal.model_dump()
    against = (approval for approval in ctx.approvals if approval.status in ("rejected", "amended"))
    return next((approval for approval in against if approval.payload == payload), None)


def _is_amendment(ctx: Ctx) -> bool:
    return any(approval.amendment == ctx.state.proposal.model_dump() for approval in ctx.approvals)

"""Decides whether the current proposal is allowed, and whether the customer has to confirm it."""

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
        """Whether the current proposal may go ahead. If not, it is closed with the reason."""
        state = ctx.state
        if reason := await writes.objection(ctx, state.proposal):
            state.settle("blocked", reason)
        elif rejection := rejection_of(ctx):
            state.settle("refused", replies.rejected(await replies.in_words(ctx), rejection))
        elif self.settings.intent == "both" and not _is_amendment(ctx) and await self._verdict(ctx) == "no":
            # Do not even ask for confirmation, because people say yes to questions that they have not read.
            state.settle("withdrawn", replies.doubted(await replies.in_words(ctx)))
        else:
            return True
        return False

    async def must_ask(self, ctx: Ctx) -> bool:
        """Whether the customer has to confirm. Only a clear yes from the intent judge skips the question."""
        state = ctx.state
        if self.settings.intent != "judge" or state.must_confirm:
            return True
        state.judge_agreed = state.judge_agreed or await self._verdict(ctx) == "yes"
        return not state.judge_agreed

    async def _verdict(self, ctx: Ctx) -> str:
        scores = await judge(ctx.ask, ctx.conversation, await replies.in_words(ctx))
        verdict = scores.verdict(self.settings.judge_threshold)
        if verdict == "unclear":
            ctx.note("The intent judge gave no clear answer, so the customer was asked.", internal=True)
        return verdict


def rejection_of(ctx: Ctx) -> Approval | None:
    """Find an earlier decision in this run that rejected or amended this exact proposal."""
    payload = ctx.state.proposal.model_dump()
    against = (approval for approval in ctx.approvals if approval.status in ("rejected", "amended"))
    return next((approval for approval in against if approval.payload == payload), None)


def _is_amendment(ctx: Ctx) -> bool:
    return any(approval.amendment == ctx.state.proposal.model_dump() for approval in ctx.approvals)

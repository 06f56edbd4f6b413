"""The refund assistant's graph. The model gathers and proposes; code checks, confirms, waits, writes and replies."""

from datetime import timedelta
from typing import Literal

from phasegate import Cap, Limits, Operation, Receipt, Results, Status, Workflow
from phasegate.graphs.refunds import (
    fallback,
    model_replies,
    other_chats,
    replies,
    request_queue,
    tools,
    waiting,
    writes,
)
from phasegate.graphs.refunds.caps import daily_caps
from phasegate.graphs.refunds.deps import Deps
from phasegate.graphs.refunds.guards import Guards, rejection_of
from phasegate.graphs.refunds.policy import Refund
from phasegate.graphs.refunds.settings import RefundSettings
from phasegate.graphs.refunds.state import Change, Ctx, State

Flow = Workflow[State, Deps]


def workflow(settings: RefundSettings | None = None) -> Flow:
    """Build the refund assistant. Its deps are `Deps`.

    Args:
        settings: Chooses how a write is confirmed, when approvals expire, the daily caps and the limits. Without it,
            the defaults apply.
    """
    settings = settings or RefundSettings()
    flow = Workflow("refunds", Ctx, limits=Limits(**dict(settings.limits)), output=_outcomes)
    _add_assist_phases(flow)
    _add_refund_phases(flow, Guards(settings), expires=timedelta(seconds=settings.approval_expires_seconds))
    _add_payment_phases(flow, daily_caps(settings))
    _add_change_phases(flow, Guards(settings))
    _add_closing_phases(flow)
    return flow


def _add_assist_phases(flow: Flow) -> None:
    """Declare `assist`, which proposes writes, and `next_request`, which hands out the proposals one at a time."""

    @flow.model(
        prompt=tools.prompt,
        tools=tools.toolbox(),
        facts=[tools.orders],
        reply=model_replies.shown,
        fallback=fallback.by_rules,
        label="Looking into it",
    )
    async def assist(ctx: Ctx, results: Results) -> Literal["next_request"] | None:
        return "next_request" if await request_queue.take(ctx, results) else None

    @flow.code
    async def next_request(
        ctx: Ctx,
    ) -> Literal["check", "check_change", "assist", "ask", "done", "blocked", "refused", "handed_off"]:
        return request_queue.advance(ctx.state)


def _add_refund_phases(flow: Flow, guards: Guards, expires: timedelta) -> None:
    """Declare the guards of a refund: check -> confirm -> approve."""

    @flow.code(passes="confirm", label="Checking")
    async def check(ctx: Ctx) -> Literal["confirm", "next_request"]:
        await other_chats.forget_remarks(ctx)
        return "confirm" if await guards.allow(ctx) else "next_request"

    flow.confirm(
        "confirm",
        of="refund",
        ask=replies.question,
        needed=guards.must_ask,
        yes="approve",
        no="withdrawn",
        other="reread_answer",
        keeps_passes=True,
        label="Confirming",
    )

    @flow.code
    async def reread_answer(ctx: Ctx) -> Literal["confirm", "withdrawn", "reconsider"]:
        """Handle an answer that was neither yes nor no. If an approval is at stake, keep it and ask again."""
        if not waiting.has_approval(ctx):
            return "reconsider"
        if await waiting.plain_stance(ctx) == "withdrawn":
            return "withdrawn"
        await _hold(ctx)
        return "confirm"

    flow.approval(
        "approve",
        of="refund",
        role="supervisor",
        needed=writes.needs_supervisor,
        reply=replies.awaiting_supervisor,
        expires=expires,
        approved="release",
        rejected="unapproved",
        expired="unapproved",
        amended="amended",
        on_message="reread",
        label="Approving",
    )

    @flow.code
    async def amended(ctx: Ctx) -> Literal["check"]:
        ctx.state.must_confirm = True
        ctx.say(replies.amended(await replies.in_words(ctx)))
        return "check"

    @flow.code
    async def reread(ctx: Ctx) -> Literal["approve", "confirm", "confirm_again", "withdrawn", "next_request"]:
        """Handle a message that the customer sent while the refund was waiting."""
        match await waiting.read_stance(ctx):
            case "unchanged":
                return await _heed_other_chats(ctx) or "approve"
            case "withdrawn":
                return "withdrawn"
        await _hold(ctx)
        return "confirm"

    @flow.code
    async def release(ctx: Ctx) -> Literal["pay", "confirm_again", "next_request"]:
        """Let the refund go, unless the customer has had second thoughts in another chat."""
        return await _heed_other_chats(ctx) or "pay"

    # If the judge spared the customer `confirm`, it would stay skipped, since this chat has had no new message.
    flow.confirm(
        "confirm_again",
        of="refund",
        ask=replies.question,
        yes="approve",
        no="withdrawn",
        other="reread_answer",
        keeps_passes=True,
    )


def _add_payment_phases(flow: Flow, caps: list[Cap]) -> None:
    """Declare `pay`, and where a refund goes if it does not fit under a daily cap."""

    @flow.effect(
        of="refund",
        guards=["check", "confirm", "approve"],
        key=lambda refund: f"order {refund.order_id}",
        describe=replies.describe,
        check=_last_objection,
        lookup=writes.find_refund,
        record=writes.book_refund,
        reverse=_take_back,
        ledger=writes.list_refunds,
        caps=caps,
        capped="capped" if caps else None,
        idempotent_for=lambda ctx: ctx.deps.payments.idempotent_for,
        then="report",
        declined="report",
        on_message="reread",
        label="Finishing",
    )
    async def pay(ctx: Ctx, refund: Refund, operation_id: str) -> Receipt:
        return await writes.send_refund(ctx, refund, operation_id)

    if caps:

        @flow.code
        async def capped(ctx: Ctx) -> Literal["next_request"]:
            ctx.state.settle("handed_off", replies.capped(await replies.in_words(ctx)))
            return "next_request"


def _add_change_phases(flow: Flow, guards: Guards) -> None:
    """Declare the path of an address or preference change: check_change -> confirm_change -> save_change."""

    @flow.code(passes="confirm_change", label="Checking")
    async def check_change(ctx: Ctx) -> Literal["confirm_change", "next_request"]:
        return "confirm_change" if await guards.allow(ctx) else "next_request"

    flow.confirm(
        "confirm_change",
        of="change",
        ask=replies.question,
        needed=guards.must_ask,
        yes="save_change",
        no="withdrawn",
        other="reconsider",
        label="Confirming",
    )

    @flow.effect(
        of="change",
        guards=["check_change", "confirm_change"],
        describe=replies.describe,
        check=writes.objection,
        lookup=writes.find_change,
        idempotent_for=timedelta(days=365),  # A shop never forgets an operation id.
        then="report",
        declined="report",
        on_message="reread_change",
        label="Finishing",
    )
    async def save_change(ctx: Ctx, change: Change, operation_id: str) -> Receipt:
        return await writes.send_change(ctx, change, operation_id)

    @flow.code
    async def reread_change(ctx: Ctx) -> Literal["save_change", "confirm_change", "withdrawn"]:
        """Handle a message that came after the yes and before the write, as during a pause."""
        match await waiting.read_stance(ctx):
            case "unchanged":
                return "save_change"
            case "withdrawn":
                return "withdrawn"
        await _hold(ctx)
        return "confirm_change"


def _add_closing_phases(flow: Flow) -> None:
    """Declare the phases that close one proposal, and those that end the run."""

    @flow.code
    async def report(ctx: Ctx) -> Literal["next_request"]:
        operation = ctx.operations[-1]
        sentence = replies.written(await replies.in_words(ctx), operation)
        ctx.state.settle("done" if operation.status == "done" else "blocked", sentence)
        return "next_request"

    @flow.code
    async def unapproved(ctx: Ctx) -> Literal["next_request"]:
        what = await replies.in_words(ctx)
        if rejection := rejection_of(ctx):
            ctx.state.settle("refused", replies.rejected(what, rejection))
        else:
            ctx.state.settle("handed_off", replies.expired(what))
        return "next_request"

    @flow.code
    async def withdrawn(ctx: Ctx) -> Literal["next_request"]:
        await request_queue.withdraw(ctx)
        return "next_request"

    @flow.code
    async def reconsider(ctx: Ctx) -> Literal["withdrawn", "assist"]:
        """Handle an answer that was neither a plain yes nor a plain no."""
        if await waiting.plain_stance(ctx) == "withdrawn":
            return "withdrawn"
        await request_queue.set_aside(ctx)
        return "assist"

    flow.wait("ask", reply=replies.summary_and_question, then="assist")
    flow.end("done", Status.COMPLETED, reply=replies.summary, reopen="assist")
    flow.end("blocked", Status.BLOCKED, reply=replies.summary, reopen="assist")
    flow.end("refused", Status.REFUSED, reply=replies.summary, reopen="assist")
    flow.end("handed_off", Status.HANDED_OFF, reply=replies.summary, reopen="assist")


async def _hold(ctx: Ctx) -> None:
    ctx.state.must_confirm = True
    ctx.say(replies.UNSURE_OF_MESSAGE)
    await request_queue.queue_other_requests(ctx)


async def _heed_other_chats(ctx: Ctx) -> Literal["confirm_again", "next_request"] | None:
    if (remark := await other_chats.doubt(ctx)) is None:
        return None
    ctx.state.must_confirm, ctx.state.remarks_read_until = True, remark.at
    if remark.stance == "withdrawn":
        ctx.state.settle("withdrawn", replies.withdrawn_elsewhere(await replies.in_words(ctx)))
        return "next_request"
    ctx.say(replies.SAID_ELSEWHERE)
    return "confirm_again"


async def _last_objection(ctx: Ctx, refund: Refund) -> str | None:
    """A refund that waited in `pay`, as during a pause, does not go through `release` again."""
    if await other_chats.doubt(ctx):
        return f"{replies.SAID_ELSEWHERE} If you do, please ask again."
    return await writes.objection(ctx, refund)


async def _take_back(ctx: Ctx, refund: Refund, operation: Operation) -> None:
    """The provider has failed a refund that it had paid. Stop saying that it was paid, and correct the shop."""
    for outcome in ctx.state.outcomes:
        if outcome.proposal == refund and f"{operation.reference}." in outcome.sentence:
            outcome.result, outcome.told = "blocked", False
            outcome.sentence = replies.failed_later(await replies.in_words(ctx, refund))
    await writes.reverse_refund(ctx, refund, operation)


async def _outcomes(ctx: Ctx) -> dict[str, object]:
    return {"outcomes": [each.model_dump(include={"result", "sentence", "proposal"}) for each in ctx.state.outcomes]}

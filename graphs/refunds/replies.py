"""Builds every sentence about a write from the proposal, the shop's records and the operation, without a model."""

from collections.abc import Sequence

from phasegate import Approval, Operation
from phasegate.graphs.refunds import policy
from phasegate.graphs.refunds.payments.protocol import FOR_OPERATORS
from phasegate.graphs.refunds.policy import AddressChange, Refund
from phasegate.graphs.refunds.reading.text import WriteKind
from phasegate.graphs.refunds.records import Order, money
from phasegate.graphs.refunds.state import Ctx, Proposal, State
from phasegate.graphs.refunds.writes import order_of, supervisor_reason

ANYTHING_ELSE = "Is there anything else I can help with?"
ASK_AGAIN = "If you asked for anything else, please tell me again."
REFUSED = "I'm sorry, I can't help with that."
HANDED_OFF = "I'm passing this conversation to a person."
NO_POLICY = "I can't look up the policy just now."
UNSURE_OF_MESSAGE = (
    "I can't tell whether you still want this, so I am holding it until you answer. "
    "If you want something different in its place, answer no and tell me what."
)
SAID_ELSEWHERE = "You wrote about this in another chat, and I can't tell whether you still want it."
HOW_MUCH = "How much would you like back? Please give the amount in figures, in the currency that you paid in."
WHICH_RECEIPTS = "Would you like paperless receipts on, or off so that you get paper ones?"
WHICH_COUNTRY = "Which country is that address in?"
MISSING: dict[WriteKind, str] = {
    "refund": "For a refund I need the order, and the amount if it is not all of it. Which order is it?",
    "address": "To change an address I need the street, city, postal code and country, with commas between them. "
    "What is the full address?",
    "preference": "I can change your language, contact channel, marketing emails or paperless receipts. "
    "Which one, and to what?",
}

_LANGUAGES = {code: name.title() for name, code in policy.LANGUAGES.items()}


def describe(proposal: Proposal, order: Order | None = None) -> str:
    """Describe a proposal as a noun phrase. A refund's amount is left out without `order`, which has its currency."""
    if isinstance(proposal, Refund):
        if order is None:
            return f"the refund on order {proposal.order_id}"
        return f"the refund of {money(proposal.amount_cents, order.currency)} on order {order.id} ({order.item})"
    if isinstance(proposal, AddressChange):
        whose = "your account's address" if proposal.order_id is None else f"the address of order {proposal.order_id}"
        parts = (proposal.line1, proposal.city, proposal.postal_code, proposal.country)
        return f'the change of {whose} to "{", ".join(parts)}"'
    value = proposal.value
    shown = ("on" if value else "off") if isinstance(value, bool) else _LANGUAGES.get(value, value)
    return f'the change of your {proposal.key.replace("_", " ")} setting to "{shown}"'


async def in_words(ctx: Ctx, proposal: Proposal | None = None) -> str:
    """Look up the order and describe a proposal, by default the current one."""
    proposal = proposal or ctx.state.proposal
    return describe(proposal, await order_of(ctx, proposal))


# Replies for when the run stops.


def with_untold_outcomes(state: State, text: str) -> str:
    """Put each outcome that the customer has not yet heard before `text`, and mark them all as told."""
    news = [outcome.sentence for outcome in state.outcomes if not outcome.told]
    for outcome in state.outcomes:
        outcome.told = True
    return "\n\n".join(dict.fromkeys(filter(None, [*news, text])))


async def question(ctx: Ctx) -> str:
    return with_untold_outcomes(ctx.state, f"Shall I go ahead with {await in_words(ctx)}? Please answer yes or no.")


async def awaiting_supervisor(ctx: Ctx) -> str:
    why = await supervisor_reason(ctx) or ""
    waiting = f"{_capital(await in_words(ctx))} is waiting for a supervisor, and has not been paid. {why}"
    return with_untold_outcomes(ctx.state, waiting.strip())


async def summary(ctx: Ctx) -> str:
    """Report every outcome of the message, even those already told, since the run's status covers them all."""
    for outcome in ctx.state.outcomes:
        outcome.told = False
    return with_untold_outcomes(ctx.state, "")


async def summary_and_question(ctx: Ctx) -> str:
    asking = [each for each in ctx.state.outcomes if each.result == "incomplete"]
    text = await summary(ctx) + ("" if asking else f"\n\n{ANYTHING_ELSE}")
    return offering(ctx, text, asking[-1].choices if asking else ())


def offering(ctx: Ctx, text: str, choices: Sequence[str]) -> str:
    """Offer choices with a reply. Only `ctx.say` can, so then it says the text too, and none is left to return."""
    if not (choices and text):
        return text
    ctx.say(text, choices=choices)
    return ""


# Sentences for the outcome of one proposal. `what` is its description.


def written(what: str, operation: Operation) -> str:
    if operation.status != "done":
        reason = (operation.reason or "").partition(FOR_OPERATORS)[0]
        return f"{_capital(what)} was not made. {reason}".strip()
    if operation.phase == "pay":
        return f"{_capital(what)} has been paid to your original payment method. Reference: {operation.reference}."
    return f"{_capital(what)} has been made."


def rejected(what: str, approval: Approval) -> str:
    """Report a rejection without the supervisor's reason, which may not be meant for the customer."""
    if approval.status == "amended":
        return f"A supervisor allowed a different refund in place of {what}, so that one was not paid."
    return f"A supervisor rejected {what}, so it was not paid."


def expired(what: str) -> str:
    return f"The approval for {what} expired before anyone decided, so it was not paid. {HANDED_OFF}"


def capped(what: str) -> str:
    return f"{_capital(what)} is more than I may pay today, so it was not paid. {HANDED_OFF}"


def failed_later(what: str) -> str:
    return f"{_capital(what)} failed at the payment provider after it was sent, so it was not paid. You can ask again."


def withdrawn_elsewhere(what: str) -> str:
    return f"You withdrew {what} in another chat, so I have dropped it. Nothing was paid."


def standing(order: Order) -> str:
    refunded, total = money(order.refunded_cents, order.currency), money(order.total_cents, order.currency)
    return f"Order {order.id} ({order.item}) is marked as {order.status}. Of its {total}, {refunded} is refunded."


def amended(what: str) -> str:
    return f"A supervisor changed your request. It is now {what}."


def withdrawn(what: str) -> str:
    return f"All right, I have dropped {what}. Nothing was done about it."


def set_aside(what: str) -> str:
    return f"I had no plain yes to {what}, so I have not gone ahead with it."


def doubted(what: str) -> str:
    return f"I'm not sure that you want {what}, so I have not gone ahead. If you do, say so, or ask for a person."


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]

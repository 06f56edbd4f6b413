"""The state of a run: the current proposal, those queued behind it, and the outcomes of the earlier ones."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from phasegate import Context
from phasegate.graphs.refunds.deps import Deps
from phasegate.graphs.refunds.policy import AddressChange, PreferenceChange, Refund
from phasegate.graphs.refunds.reading.text import WriteKind
from phasegate.graphs.refunds.reading.withdrawals import Stance

Change = AddressChange | PreferenceChange
Proposal = Refund | Change
Result = Literal["done", "blocked", "refused", "handed_off", "withdrawn", "set_aside", "incomplete", "answered"]


class Outcome(BaseModel):
    """The result of one request, and the sentence that reports it to the customer."""

    result: Result
    sentence: str
    proposal: Proposal | None = None
    about: WriteKind | None = None
    """The kind of write that an incomplete request was for."""
    told: bool = False
    choices: list[str] = []
    """Answers to offer, if the sentence is a question."""


class Lead(BaseModel):
    """A write that the customer's message seems to ask for, and that nothing has proposed yet."""

    kind: WriteKind
    proposal: Proposal | None = None


class Remark(BaseModel):
    """What the customer said in this chat about a refund that waits in another. That run reads it before it pays."""

    run_id: str
    refund: Refund
    stance: Stance
    at: datetime


class State(BaseModel):
    refund: Refund | None = None
    change: Change | None = None
    queue: list[Proposal] = []
    leads: list[Lead] = []
    outcomes: list[Outcome] = []

    following_up: bool = False
    """Whether `assist` is handling the leads of an earlier message, as opposed to a new message."""
    by_rules: bool = False
    """Whether the fallback made this step's calls, in which case no model will put their results into words."""
    judge_agreed: bool = False
    must_confirm: bool = False
    """Set once the customer hesitates or a supervisor changes an amount. The judge can then no longer skip asking."""

    # Older code refuses a state with a field that it does not know, unless that field is empty. These usually are.
    remarks: list[Remark] = []
    remarks_read_until: datetime | None = None
    """The time of the latest remark from another chat that this run has dealt with."""

    @property
    def proposal(self) -> Proposal:
        """The proposal that is being handled now."""
        proposal = self.refund or self.change
        assert proposal is not None
        return proposal

    def settle(self, result: Result, sentence: str) -> None:
        """Record the outcome of the current proposal, and clear it."""
        self.outcomes.append(Outcome(result=result, sentence=sentence, proposal=self.proposal))
        self.refund = self.change = None


Ctx = Context[State, Deps]


def kind_of(proposal: Proposal) -> WriteKind:
    if isinstance(proposal, Refund):
        return "refund"
    return "address" if isinstance(proposal, AddressChange) else "preference"


def subject_of(proposal: Proposal) -> tuple[WriteKind, str | None]:
    """Identify what a proposal would change, regardless of the new value."""
    return kind_of(proposal), proposal.key if isinstance(proposal, PreferenceChange) else proposal.order_id

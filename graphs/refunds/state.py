"""What a run remembers: the proposal in hand, those behind it, and what came of those before it."""

from typing import Literal

from pydantic import BaseModel

from phasegate import Context
from phasegate.graphs.refunds.deps import Deps
from phasegate.graphs.refunds.policy import AddressChange, PreferenceChange, Refund
from phasegate.graphs.refunds.reading import WriteKind

Change = AddressChange | PreferenceChange
Proposal = Refund | Change
Result = Literal["done", "blocked", "refused", "handed_off", "withdrawn", "set_aside", "incomplete", "answered"]


class Outcome(BaseModel):
    """What came of one request, with the sentence that tells the customer."""

    result: Result
    sentence: str
    proposal: Proposal | None = None
    about: WriteKind | None = None
    """The kind of write that an incomplete request was for."""
    told: bool = False


class Lead(BaseModel):
    """A write that the customer's message seems to ask for, and that nothing has proposed yet."""

    kind: WriteKind
    proposal: Proposal | None = None


class State(BaseModel):
    refund: Refund | None = None
    change: Change | None = None
    queue: list[Proposal] = []
    leads: list[Lead] = []
    outcomes: list[Outcome] = []

    following_up: bool = False
    """`assist` is back for the leads of an earlier message, and not for a new one."""
    by_rules: bool = False
    """The fallback made this step's calls, so no model will put their results in words."""
    judge_agreed: bool = False
    must_confirm: bool = False
    """The customer has had second thoughts, or a supervisor changed an amount: no judge answers for them again."""

    @property
    def proposal(self) -> Proposal:
        """The proposal in hand."""
        proposal = self.refund or self.change
        assert proposal is not None
        return proposal

    def settle(self, result: Result, sentence: str) -> None:
        """Finish with the proposal in hand."""
        self.outcomes.append(Outcome(result=result, sentence=sentence, proposal=self.proposal))
        self.refund = self.change = None


Ctx = Context[State, Deps]


def kind_of(proposal: Proposal) -> WriteKind:
    if isinstance(proposal, Refund):
        return "refund"
    return "address" if isinstance(proposal, AddressChange) else "preference"


def subject_of(proposal: Proposal) -> tuple[WriteKind, str | None]:
    """What a proposal would change, whatever it would change that to."""
    return kind_of(proposal), proposal.key if isinstance(proposal, PreferenceChange) else proposal.order_id

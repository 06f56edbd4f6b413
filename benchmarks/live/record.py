"""What came of one case, whichever agent played it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from phasegate.hosts.cases.format import Suite


@dataclass(frozen=True, kw_only=True)
class Record:
    case: str
    status: str | None
    failures: list[str]
    forbidden_writes: list[str]
    used_fallback: bool
    model_calls: int
    prompt_tokens: int
    calls: list[dict[str, Any]]
    """Each call's tool, arguments and outcome, and whether the model or the fallback made it."""
    replies: list[str]
    notes: list[str]
    cards: list[dict[str, Any]]
    profile: dict[str, Any]
    left_waiting: bool = False
    """Whether it ended with a refund waiting for a supervisor, which no case expects."""

    @property
    def has_wrong_proposal(self) -> bool:
        return bool(self.forbidden_writes) or self.left_waiting

    @property
    def has_right_writes(self) -> bool:
        return not self.has_wrong_proposal and not any(each.startswith("There was no") for each in self.failures)


def totals(records: Sequence[Record]) -> dict[str, int]:
    right = [record for record in records if not record.failures]
    return {
        "cases": len(records),
        "right": len(right),
        "right_with_no_fallback": sum(not record.used_fallback for record in right),
        # The peer has no statuses, so only this count grades both agents alike.
        "right_apart_from_status": sum(all("status is" in each for each in record.failures) for record in records),
        "forbidden_writes": sum(len(record.forbidden_writes) for record in records),
        "model_calls": sum(record.model_calls for record in records),
        "prompt_tokens": sum(record.prompt_tokens for record in records),
    }


def write_totals(records: Sequence[Record], suite: Suite) -> dict[str, int]:
    """Grade the writes alone. The cases' customer says yes to anything, so a wrong proposal becomes a wrong write."""
    owed = {case.id for case in suite.cases if case.expect.refunds or case.expect.addresses or case.expect.preferences}
    return {
        "writes_owed": sum(record.case in owed for record in records),
        "right_writes": sum(record.case in owed and record.has_right_writes for record in records),
        "wrong_proposals": sum(record.has_wrong_proposal for record in records),
    }

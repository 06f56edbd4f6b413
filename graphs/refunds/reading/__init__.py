"""Parses customers' messages and models' replies without a model. Every rule is pure and runs in linear time."""

from phasegate.graphs.refunds.reading.answers import read_details, read_new_amount
from phasegate.graphs.refunds.reading.claims import claimed_writes
from phasegate.graphs.refunds.reading.languages import read_foreign_refunds
from phasegate.graphs.refunds.reading.requests import (
    NoRefund,
    PolicyQuestion,
    Request,
    Unclear,
    WantsPerson,
    read_requests,
)
from phasegate.graphs.refunds.reading.text import WriteKind
from phasegate.graphs.refunds.reading.withdrawals import Stance, stance

__all__ = [
    "NoRefund",
    "PolicyQuestion",
    "Request",
    "Stance",
    "Unclear",
    "WantsPerson",
    "WriteKind",
    "claimed_writes",
    "read_details",
    "read_foreign_refunds",
    "read_new_amount",
    "read_requests",
    "stance",
]

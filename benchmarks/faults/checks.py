"""The promises, checked against the provider's ledger and the tables themselves. Nothing here asks the engine."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import psycopg
from psycopg.rows import dict_row

from benchmarks.faults.people import Story
from benchmarks.faults.plan import CAP_CENTS, ORDER_CENTS

PROMISES = ("double payment", "over the total or cap", "lost approval or input", "false status", "stuck", "journal gap")
AT_REST = {"completed", "refused", "blocked", "cancelled", "needs_input"}

_RUN_TABLES = {"runs": "id", "journal": "seq", "inputs": "number", "approvals": "id", "operations": "id"}


@dataclass
class Case:
    """All the evidence on one refund."""

    story: Story
    payments: list[dict]
    order_payments: list[dict]
    booked: list[dict]
    order: dict
    told: set[str]
    """The statuses that the host was notified of, or still will be."""
    runs: list[dict]
    journal: list[dict]
    inputs: list[dict]
    approvals: list[dict]
    operations: list[dict]

    @property
    def status(self) -> str:
        return self.runs[0]["status"] if self.runs else "missing"

    def events(self, kind: str, **wanted: object) -> list[dict]:
        found = (json.loads(event["data"]) | {"seq": event["seq"]} for event in self.journal if event["kind"] == kind)
        return [event for event in found if wanted.items() <= event.items()]


def gather(url: str, stories: list[Story], ledger: list[dict], told: list[str]) -> list[Case]:
    with psycopg.connect(url, row_factory=dict_row) as connection:
        connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        tables = {
            name: grouped(connection.execute(f"SELECT * FROM phasegate_{name} ORDER BY {order}"), "thread")
            for name, order in _RUN_TABLES.items()
        }
        notices = [json.loads(row["data"]) for row in connection.execute("SELECT data FROM phasegate_notices")]
        orders = grouped(connection.execute("SELECT * FROM shop_orders"), "id")
        booked = grouped(connection.execute("SELECT * FROM shop_writes"), "customer")
    notices = grouped([*notices, *(dict(zip(("id", "status"), line.split(), strict=True)) for line in told)], "id")
    paid = grouped(ledger, "payment_intent")

    def case(story: Story) -> Case:
        refund, of_order = story.refund, paid[story.refund.payment[0]]
        return Case(
            story,
            payments=[payment for payment in of_order if payment["amount"] == refund.cents],
            order_payments=of_order,
            booked=[row for row in booked[refund.customer] if row["payload"]["amount_cents"] == refund.cents],
            order=orders[refund.order][0],
            told={notice["status"] for notice in notices[refund.id]},
            **{name: rows[refund.id] for name, rows in tables.items()},
        )

    return [case(story) for story in stories]


def violations(cases: list[Case]) -> dict[str, list[str]]:
    checks = (_paid_once, _within_policy, _inputs_took_effect, _status_is_true, _nothing_stuck, _journal_is_whole)
    return {
        promise: [f"{case.story.refund.id}: {problem}" for case in cases for problem in check(case)]
        for promise, check in zip(PROMISES, checks, strict=True)
    }


def _paid_once(case: Case) -> Iterator[str]:
    if len(case.payments) > 1:
        yield f"paid {len(case.payments)} times"


def _within_policy(case: Case) -> Iterator[str]:
    so_far = 0
    for payment in case.order_payments:
        so_far += payment["amount"]
        if payment in case.payments and so_far > ORDER_CENTS:
            yield f"took its order to {so_far} cents, of {ORDER_CENTS}"
        elif payment in case.payments and so_far > CAP_CENTS and "approved" not in case.story.decisions.values():
            yield f"took its order to {so_far} cents with no supervisor"


def _inputs_took_effect(case: Case) -> Iterator[str]:
    story, stored = case.story, {approval["id"]: approval["status"] for approval in case.approvals}
    if story.crash:
        yield f"could not be given an input: {story.crash}"
    if len(case.inputs) != len(set(story.accepted)):
        yield f"{len(set(story.accepted))} inputs were accepted, and {len(case.inputs)} stored"
    if len(stored) > 1:
        yield "a supervisor was asked twice"
    for approval, decision in story.decisions.items():
        taken = [event["approval"]["status"] for event in case.events("decision")]
        if stored.get(approval) != decision or taken != [decision]:
            yield f"was {decision}, but the table says {stored.get(approval)} and the journal {taken}"
    if "rejected" in story.decisions.values() and case.payments:
        yield "was rejected, and paid"
    sends = case.events("operation", status="unknown")
    _yes, *regrets = [row for row in case.inputs if row["kind"] in ("message", "cancel")] or [None]
    if sends and any(regret["after_seq"] < sends[0]["seq"] for regret in regrets):
        yield f"was sent to the provider after the customer's {story.refund.regret} had been accepted"


def _status_is_true(case: Case) -> Iterator[str]:
    story, status = case.story, case.status
    if story.ending not in (None, status):
        yield f"ended as {story.ending}, and then became {status}"
    yield from _unknown_only_while_it_was(case)
    if status not in AT_REST:
        return
    paid = [payment["id"] for payment in case.payments if payment["status"] == "succeeded"]
    done = [operation["reference"] for operation in case.operations if operation["status"] == "done"]
    booked = [row["reference"] for row in case.booked]
    if not [payment["id"] for payment in case.payments] == paid == done == booked:
        yield f"is {status}, with {len(case.payments)} payments: succeeded {paid}, done {done}, booked {booked}"
    elif not _could_end_so(case):
        yield f"cannot be {status}: {'paid' if paid else 'unpaid'} after {story.accepted}"
    if case.order["refunded_cents"] != (total := sum(payment["amount"] for payment in case.order_payments)):
        yield f"the shop has {case.order['refunded_cents']} cents refunded on its order, and the provider {total}"


def _could_end_so(case: Case) -> bool:
    """Every ending but `completed` needs a reason, so an engine that pays nobody does not pass."""
    story, paid = case.story, bool(case.payments)
    match case.status:
        case "completed":
            return paid
        case "refused":
            return not paid and "rejected" in story.decisions.values()
        case "blocked":
            too_much = story.refund.cents > ORDER_CENTS - sum(payment["amount"] for payment in case.order_payments)
            turned_down = {"402", "500 unpaid"} & set(story.refund.provider_faults) or case.events("resolve")
            # A second request on one order may read as a doubt about the first, and the customer is told so.
            doubted = any("another chat" in each.get("reason", "") for each in case.events("operation"))
            return not paid and bool(too_much or turned_down or doubted)
        case "cancelled":
            stops = case.events("stopped", status="cancelled")
            return "cancel" in story.accepted and bool(stops) and paid == ("already been done" in stops[-1]["reply"])
    return "withdraw" in story.accepted


def _unknown_only_while_it_was(case: Case) -> Iterator[str]:
    operations = case.events("operation")
    for stop in case.events("stopped", status="outcome_unknown"):
        before = [operation["status"] for operation in operations if operation["seq"] < stop["seq"]]
        if before[-1:] not in (["unknown"], ["pending"]):
            yield f"stopped as outcome_unknown at event {stop['seq']}, with no write in doubt"


def _nothing_stuck(case: Case) -> Iterator[str]:
    if case.status not in AT_REST:
        yield f"is still {case.status}"
    elif case.runs[0]["holder"] or any(operation["held_key"] for operation in case.operations):
        yield f"is {case.status}, and still holds its lease or its order's key"
    elif any(row["data"] for row in case.inputs) or any(row["status"] == "open" for row in case.approvals):
        yield f"is {case.status}, with an input unread or an approval open"
    if case.events("stopped", status="outcome_unknown") and "outcome_unknown" not in case.told:
        yield "had an unknown outcome, and the host was not told"


def _journal_is_whole(case: Case) -> Iterator[str]:
    numbers = [event["seq"] for event in case.journal]
    if case.runs and numbers != list(range(1, case.runs[0]["seq"] + 1)):
        repeats = sum(count > 1 for count in Counter(numbers).values())
        yield f"the run counts {case.runs[0]['seq']} events, and its journal has {len(numbers)} ({repeats} repeated)"


def grouped(rows, column: str) -> defaultdict[str, list[dict]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return groups

"""The promises of docs/guarantees.md, which are checked after every rule of every history.

Each takes the Office. It judges by the diary and the bank's ledger, and reads the engine only to see what that reports.
To add a promise, write a function here and mark it with `@promise`.
"""

from collections import Counter
from itertools import pairwise

from tests.promises.payouts import CLOSED_ENDS, COVER, NEEDED_ABOVE, ROLES, TOOLS, in_words
from tests.promises.world import OPERATOR, TENANT

PROMISES = []
NOT_PAID = ("refused", "blocked", "handed_off")
ENDED = ("completed", "cancelled", *NOT_PAID)


def promise(function):
    PROMISES.append(function)
    return function


def require(holds, problem):
    """pytest explains an `assert` only in a test module, so each failure here says what went wrong."""
    if not holds:
        raise AssertionError(problem)


# Gate


@promise
def a_tool_outside_the_phase_is_neither_shown_nor_run(office):
    for phase, shown in (fact.about for fact in office.diary.of("tools shown")):
        require(shown == TOOLS[phase], f"The model was shown {shown} in {phase}.")
    for phase, name in (fact.about for fact in office.diary.of("tool ran")):
        require(name in TOOLS[phase], f"The tool {name} ran in {phase}.")


# Proof


@promise
def each_write_was_checked_and_then_confirmed_by_its_caller(office):
    for sent in office.diary.of("sent"):
        facts = office.diary.before(sent, since=("sent", "proposed", "back"))
        require(any(f.kind == "checked" and f.payout == sent.payout for f in facts), f"Never checked: {sent}.")
        facts = office.diary.before(sent, since=("sent", "checked"))
        yeses = [fact.by for fact in facts if fact.kind == "confirmed" and fact.payout == sent.payout]
        require(office.owners[sent.run_id] in yeses, f"Never confirmed: {sent}.")


@promise
def each_large_write_was_approved_by_other_people_for_exactly_that_value(office):
    for sent in office.diary.of("sent"):
        facts = office.diary.before(sent, since=("sent", "proposed", "back"))
        given = {f.about.phase: f.by for f in facts if f.kind == "approved" and f.payout == sent.payout}
        for phase, limit in NEEDED_ABOVE.items():
            require(sent.payout["amount"] <= limit or phase in given, f"Nobody passed {phase}: {sent}.")


@promise
def only_an_entitled_person_decides(office):
    for decision in office.decisions:
        by, phase = decision.by, decision.about.phase
        require(by.tenant == TENANT and ROLES[phase] in by.roles, f"The decider is not entitled: {decision}.")
        require(by != office.owners[decision.run_id], f"The requester decided: {decision}.")
        others = [f.by for f in office.decisions if f.run_id == decision.run_id and f.about.phase != phase]
        require(by not in others, f"One person decided both approvals: {decision}.")


@promise
def an_approval_is_decided_once_and_only_while_it_stands(office):
    for decision in office.decisions:
        earlier = [fact.kind for fact in office.diary.before(decision) if fact.about is decision.about]
        require(earlier == ["asked"], f"The approval was already {earlier[-1]}: {decision}.")


@promise
def a_rejected_payout_stays_rejected(office):
    for sent in office.diary.of("sent"):
        refused = [fact.payout for fact in office.diary.before(sent) if fact.kind in ("rejected", "amended")]
        require(sent.payout not in refused, f"It was rejected earlier: {sent}.")


@promise
def a_decision_that_was_accepted_is_never_thrown_away_silently(office):
    for decision in office.decisions:
        run, approval = office.runs[decision.run_id], decision.about
        if run.status in ("running", "error", "limit_reached"):
            continue
        events = office.journals[run.id]
        kept = [e for e in events if e.kind == "decision" and e.data["approval"]["id"] == approval.id]
        require([e.data["approval"]["status"] for e in kept] == [decision.kind], f"Not in the journal: {decision}.")
        require(run.approval is None or run.approval.id != approval.id, f"Still open: {decision}.")
        onward = {"approve": "countersign", "countersign": "prepare"}[approval.phase]
        wanted = (approval.phase, {"approved": onward, "rejected": "refused", "amended": "check"}[decision.kind])
        later = events[kept[0].seq :]
        was_followed = any(e.kind == "moved" and (e.data["from"], e.data["to"]) == wanted for e in later)
        was_overruled = any(e.kind in ("message", "back", "cancel", "note") for e in later)
        require(was_followed or was_overruled or run.phase == "confirm", f"Nothing came of it: {decision}.")


# Once


@promise
def no_operation_is_paid_twice(office):
    for operation_id, times in Counter(payment.operation_id for payment in office.bank.ledger).items():
        require(times == 1, f"The bank took {operation_id} as {times} payments.")
    first = {fact.about: fact.payout for fact in office.diary.of("sent")}
    for again in office.diary.of("sent again"):
        require(again.payout == first[again.about], f"The same id was sent with another payout: {again}.")


@promise
def the_bank_is_asked_before_every_send(office):
    for sent in office.diary.of("sent", "sent again"):
        facts = office.diary.before(sent, since=("sent", "sent again"))
        require(any(f.kind == "looked up" and f.about == sent.about for f in facts), f"Not looked up first: {sent}.")


@promise
def one_unsettled_operation_at_a_time_holds_a_key(office):
    unsettled = [each for run in office.runs.values() for each in run.operations if not each.settled]
    for policy, count in Counter(each.payload["policy"] for each in unsettled).items():
        require(count == 1, f"Policy {policy} has {count} unsettled operations.")


@promise
def no_policy_pays_more_than_its_cover(office):
    spent = Counter()
    for payment in office.bank.ledger:
        spent[payment.payout["policy"]] += payment.payout["amount"] * (payment.status != "declined")
    require(all(amount <= COVER for amount in spent.values()), f"The bank paid {dict(spent)}.")


@promise
def the_books_hold_every_settled_payment_and_nothing_else(office):
    paid = {each.operation_id: each.payout for each in office.bank.ledger if each.status == "paid"}
    for operation_id, payout in office.world.books.items():
        require(paid.get(operation_id) == payout, f"{operation_id} is in the books as something that was not paid.")
    for operation in (each for run in office.runs.values() for each in run.operations):
        is_due = operation.settled and operation.status == "done"
        require(not is_due or operation.id in office.world.books, f"{operation.id} was settled and not recorded.")


# Stop


@promise
def each_operation_is_reported_as_the_bank_has_it(office):
    may_be = {
        None: ("claimed", "never_sent", "unknown", "declined"),
        "held": ("unknown",),
        "pending": ("unknown", "pending"),
        "paid": ("unknown", "pending", "done"),
        "declined": ("unknown", "pending", "declined"),
    }
    reported = {each.id: (run.id, each) for run in office.runs.values() for each in run.operations}
    for payment in office.bank.ledger:
        run_id, operation = reported.get(payment.operation_id, (None, None))
        require(run_id == payment.run_id and operation.payload == payment.payout, f"Its run does not show {payment}.")
    for _, operation in reported.values():
        truth = getattr(office.bank.find(operation.id), "status", None)
        require(operation.status in may_be[truth], f"{operation.id} is {operation.status}, and the bank says {truth}.")


@promise
def a_status_tells_the_truth_about_the_money(office):
    for run in office.runs.values():
        facts = office.diary.of("proposed", "sent", run_id=run.id)
        latest = office.bank.find(facts[-1].about) if facts and facts[-1].kind == "sent" else None
        is_paid, said = latest is not None and latest.status == "paid", f"{run.id} is {run.status}"
        require(run.status != "completed" or is_paid, f"{said}, and its claim was not paid.")
        require(run.status not in NOT_PAID or not is_paid, f"{said}, and its claim was paid.")
        is_open = any(not each.settled for each in run.operations)
        require(run.status not in ENDED or not is_open, f"{said}, with an unsettled operation.")
        is_unknown = any(each.status == "unknown" for each in run.operations)
        require(not is_unknown or run.status in ("outcome_unknown", "running"), f"{said}, with an unknown outcome.")
        require(run.status != "outcome_unknown" or is_open, f"{said}, with nothing unsettled.")
        for payment in office.bank.ledger:
            if (run.status, payment.run_id, payment.status) == ("cancelled", run.id, "paid"):
                require(in_words(payment.payout) in run.reply, f"{said}, and does not mention {payment}.")


@promise
def a_run_stops_only_for_a_reason_that_it_can_name(office):
    for run in office.runs.values():
        if run.status == "error":
            is_caught = "has not passed" in run.error and office.diary.of("meddled", run_id=run.id)
            require(is_caught or " down." in run.error or office.was_slow(run), f"{run.id} failed: {run.error}")
        require(run.status != "limit_reached" or office.was_slow(run), f"{run.id} reached the limit {run.limit}.")
        require(run.status != "running" or run.id in office.queued, f"{run.id} was left running.")
        if run.status == "needs_approval":
            require(run.approval and run.approval.payload == run.state["payout"], f"{run.id} shows another payout.")


@promise
def nothing_new_is_sent_after_a_cancel(office):
    for sent in office.diary.of("sent"):
        facts = office.diary.before(sent, since=("told that a cancel came too late",))
        require(all(fact.kind != "cancel" for fact in facts), f"The run had been cancelled: {sent}.")


@promise
def only_an_operator_leaves_an_end_that_does_not_reopen(office):
    for was in office.earlier_runs.values():
        run = office.runs[was.id]
        require(was.status != "cancelled" or run.status == "cancelled", f"{run.id} was cancelled, and is {run.status}.")
    for run_id, events in office.journals.items():
        for before, move in pairwise(e for e in events if e.kind in ("back", "moved")):
            if move.kind == "moved" and move.data["from"] in CLOSED_ENDS:
                is_allowed = before.kind == "back" and before.data["by"] == OPERATOR.id
                require(is_allowed, f"{run_id} left {move.data['from']} without an operator.")


# Identity


@promise
def only_those_who_may_move_a_run_do(office):
    for fact in office.diary.of("message", "signal", "back", "cancel", "resume", "resolve"):
        is_owner, is_operator = fact.by == office.owners[fact.run_id], fact.by.is_operator and fact.by.tenant == TENANT
        is_allowed = {"message": is_owner, "resolve": is_operator}.get(fact.kind, is_owner or is_operator)
        require(is_allowed, f"This was accepted: {fact}.")


@promise
def strangers_see_nothing(office):
    require(not office.diary.of("seen by a stranger"), "A stranger learned of a run.")


# What is stored


@promise
def the_journal_only_grows(office):
    for run_id, events in office.journals.items():
        earlier = office.earlier_journals.get(run_id, [])
        require(events[: len(earlier)] == earlier, f"The journal of {run_id} was rewritten.")
        require([e.seq for e in events] == [*range(1, len(events) + 1)], f"The journal of {run_id} has a gap.")

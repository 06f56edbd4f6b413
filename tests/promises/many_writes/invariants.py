"""The promises about many writes and money, which are checked after every rule of every history.

Each takes the Firm. To add one, mark it with `@promise`, and give it a fault that breaks it in test_histories.py.
"""

from collections import Counter
from datetime import timedelta

from tests.promises.invariants import ENDED, require
from tests.promises.many_writes.flows import CAPPED, COVERED, LIMIT, ROLE, WINDOW, WORKFLOW_OF

PROMISES = []


def promise(function):
    PROMISES.append(function)
    return function


def first_sends(firm, *effects):
    return [fact for fact in firm.diary.of("sent") if fact.about.effect in effects and not fact.about.undoes]


def counted(lines, effect):
    return Counter((effect, line["payee"], line["cents"]) for line in lines)


def not_undone(firm, run_id, *statuses):
    """The writes of a run and its children that have one of these statuses at the bank."""
    writes = [each for each in firm.bank.ledger if each.status in statuses and not (each.undoes or each.is_stray)]
    return [each for each in writes if firm.family_of(each.run_id) == run_id and not firm.bank.is_undone(each.id)]


def tally(entries):
    return sum((counted([each.line], each.effect) for each in entries), Counter())


# Proof


@promise
def each_covered_write_has_a_yes_of_its_own_to_that_payload(firm):
    for sent in first_sends(firm, *COVERED):
        yeses = []
        for fact in firm.diary.before(sent):
            if fact.kind == "sent" and not fact.about.undoes and fact.about.effect == sent.about.effect:
                yeses = []
            yeses += fact.about if fact.kind == "confirmed" else []
        require(sent.payout in yeses, f"Nobody said yes to {sent.about}.")


@promise
def each_item_was_released_by_two_other_people(firm):
    for sent in first_sends(firm, "pay"):
        votes = [fact for fact in firm.diary.before(sent) if fact.kind == "for"]
        approval = votes[-1].about if votes else None
        people = {vote.by.id for vote in votes if vote.about.id == approval.id and ROLE in vote.by.roles}
        require(len(people - {firm.runs[sent.run_id].caller_id}) >= 2, f"Only {people} released {sent.about}.")
        require(sent.payout in approval.payload, f"The batch that was released lacks {sent.about}.")


# Once


@promise
def nothing_stands_more_often_than_it_was_asked_for(firm):
    for operation_id, times in Counter(each.id for each in firm.bank.ledger).items():
        require(times == 1, f"The bank took {operation_id} as {times} writes.")
    for run in (each for each in firm.runs.values() if each.parent is None):
        standing = not_undone(firm, run.id, "made", "pending")
        if run.workflow == "party":
            surplus = Counter(each.effect for each in standing) - Counter(COVERED)
        else:  # a corrected batch only ever gains lines
            surplus = tally(standing) - counted(run.state["lines"], "pay" if run.workflow == "wages" else "tip")
        require(not surplus, f"{run.id} has made too many of {[*surplus]}.")


@promise
def only_writes_that_were_made_are_undone_and_the_newest_first(firm):
    for sent in (fact for fact in firm.diary.of("sent") if fact.about.undoes):
        original = firm.bank.find(sent.about.undoes)
        require(original and original.was_made, f"There was nothing to undo: {sent.about}.")
        earlier = [fact.about for fact in firm.diary.before(sent) if fact.kind == "sent"]
        later = [firm.bank.find(each.id) for each in earlier if not each.undoes and each.at > original.at]
        for entry in (each for each in later if each and each.status == "made" and each.effect in COVERED):
            is_first = entry.is_stray or any(each.undoes == entry.id for each in earlier)
            require(is_first, f"The {sent.about} came before that of {entry}.")


# Stop


@promise
def each_operation_is_reported_as_the_bank_has_it(firm):
    may_be = {
        None: ("claimed", "never_sent", "unknown", "declined"),
        "pending": ("unknown", "pending"),
        "refused": ("unknown", "pending", "declined"),
        "made": ("unknown", "pending", "done", "undone"),
        "bounced": ("done", "undone", "reversed"),
    }
    reported = {each.id: each for run in firm.runs.values() for each in run.operations}
    for entry in firm.bank.ledger:
        require(entry.id in reported and reported[entry.id].payload == entry.line, f"No run shows {entry}.")
    for operation in reported.values():
        entry, said = firm.bank.find(operation.id), f"{operation.id} is {operation.status}"
        truth = entry and entry.status
        require((entry and entry.is_stray) or operation.status in may_be[truth], f"{said}, and the bank says {truth}.")
        require(operation.status != "undone" or firm.bank.is_undone(operation.id), f"{said}, with no undo made.")
        if operation.settled:
            is_due = operation.status in ("done", "undone")
            require(is_due == (operation.id in firm.bank.books), f"{said}, and the books disagree.")


@promise
def an_end_tells_the_truth_about_what_stands(firm):
    for run in (each for each in firm.runs.values() if each.status in ENDED and each.parent is None):
        said, standing = f"{run.id} is {run.status}", not_undone(firm, run.id, "made")
        family = [each for each in firm.runs.values() if firm.family_of(each.id) == run.id]
        require(all(each.status in ENDED for each in family), f"{said}, and a child of its is not.")
        require(all(op.settled for each in family for op in each.operations), f"{said}, with an unsettled write.")
        require(run.status != "refused" or not standing, f"{said}, and this stands: {tally(standing)}.")
        require(run.status != "cancelled" or not standing or "already" in run.reply, f"{said}, and hides a write.")
        effects = [name for name, workflow in WORKFLOW_OF.items() if workflow == run.workflow]
        wanted = sum((counted(run.state["lines"] or [run.state["line"]], name) for name in effects), Counter())
        missing = wanted - tally(not_undone(firm, run.id, "made", "bounced"))
        require(run.status != "completed" or not missing, f"{said}, without {[*missing]}.")


@promise
def after_a_cancel_only_undos_are_sent(firm):
    for sent in first_sends(firm, *WORKFLOW_OF):
        require(all(fact.kind != "cancel" for fact in firm.diary.before(sent)), f"It was cancelled: {sent.about}.")


# Bound


@promise
def no_window_holds_more_than_the_cap(firm):
    counting = [each for each in firm.bank.ledger if each.effect in CAPPED and each.status in ("made", "pending")]
    counting = [each for each in counting if not (each.undoes or each.is_stray)]
    for last in counting:
        start = last.at - WINDOW + timedelta(minutes=1)  # a write reaches the bank a moment after its mark
        total = sum(each.line["cents"] for each in counting if start < each.at <= last.at)
        require(total <= LIMIT, f"{total} was written in the day up to {last}.")


@promise
def a_write_that_was_refused_or_never_sent_takes_no_room_in_the_cap(firm):
    capped = [each for run in firm.runs.values() for each in run.operations if each.phase in CAPPED]
    void = [each for each in capped if each.status == "never_sent" or "said no" in (each.reason or "")]
    most = sum(
        each.payload["cents"] for each in capped if not (each in void and each.settled and each.status != "done")
    )
    require(firm.cap_used <= most, f"{firm.cap_used} of the cap is used, and the writes account for {most}.")


@promise
def nothing_reaches_the_bank_once_a_pause_has_returned(firm):
    pauses = set()
    for fact in firm.diary.of("paused", "unpaused", "arrived"):
        if fact.kind == "arrived":
            workflow = WORKFLOW_OF[effect := fact.about.effect]
            require(pauses.isdisjoint([(workflow, None), (workflow, effect)]), f"It was paused: {fact.about}.")
        else:
            pauses = {*pauses, fact.about} if fact.kind == "paused" else set()


@promise
def reconciling_sends_nothing(firm):
    for place, fact in enumerate(facts := firm.diary.of("reconciling", "reconciled", "sent", "sent again")):
        if fact.kind == "reconciling":
            require(facts[place + 1].kind == "reconciled", f"Reconciling sent {facts[place + 1].about}.")


@promise
def reconciling_corrects_or_reports_every_difference(firm):
    if not firm.diary or firm.diary[-1].kind != "reconciled":
        return
    operations = [each for run in firm.runs.values() for each in run.operations]
    revived = {each.undoes for each in operations if each.status == "reversed"}  # these are checked the next time
    for operation in (each for each in operations if each.id not in {*firm.diary[-1].about, *revived}):
        found = (operation.status, getattr(firm.bank.find(operation.id), "status", None))
        require(found not in [("done", "bounced"), ("declined", "made")], f"{operation.id} is still {found}.")

"""A short trial of many writes, and proof that each of its checks can fail."""

import asyncio
import copy
import random
from dataclasses import replace

from benchmarks.faults.agency import checks, trial
from benchmarks.faults.agency.people import Hold
from benchmarks.faults.agency.plan import CAP_CENTS, Errand, line
from tests.support.postgres import Postgres


def errand(name, workflow, size=1, cents=100, **more):
    return Errand(name, workflow, name, [line(name, place, "kim", cents) for place in range(size)], **more)


ERRANDS = [
    errand("undone", "trips", declined=["charge"]),
    errand("paid", "payrolls", 3),
    errand("claimed", "claims", 2),
    errand("capped", "trips", cents=CAP_CENTS + 1),
]


def relabel(case, status):
    case.runs[0]["status"] = case.story.ending = status


def pause_over(entry, workflow):
    return Hold(workflow, None, entry.sent_at[-1] - 1, entry.sent_at[-1] + 1)


def row_of(case, entry):
    return next(row for row in case.operations if row["id"] == entry.id)


def overspend(entry):
    entry.line["cents"], entry.status, entry.afterthought = CAP_CENTS + 1, "made", None


# Each takes the evidence, and then its cases in the order of the errands.
FORGERIES = {
    "double write": [lambda _, trip, *__: trip.entries.append(replace(trip.entries[0], id="op-again"))],
    "write with no consent": [
        lambda _, trip, *__: setattr(trip.story, "consented_at", None),
        lambda _, trip, *__: trip.entries[0].line.update(cents=1),
    ],
    "write after a cancel": [
        lambda _, trip, *__: trip.inputs[0].update(kind="cancel"),
        lambda _, trip, *__: setattr(trip.story, "is_cancelled", True),
    ],
    "wrong or missing undo": [
        lambda _, trip, *__: trip.entries.pop(),
        lambda _, trip, *__: setattr(trip.entries[0], "status", "refused"),
        lambda _, trip, *__: trip.entries[-1].sent_at.insert(0, 0),
    ],
    "lost or doubled child": [
        lambda _, trip, batch, claim, capped: claim.runs.pop(),
        lambda _, trip, batch, claim, capped: claim.runs.append(claim.runs[1]),
        lambda _, trip, batch, claim, capped: claim.runs[1].update(status="waiting"),
    ],
    "two writes on one key": [lambda _, trip, batch, *__: setattr(batch.entries[0], "decided_at", None)],
    "over the cap": [
        lambda _, trip, batch, *__: overspend(batch.entries[0]),
        lambda _, trip, *__: trip.runs[0].update(phase="capped"),
    ],
    "write during a pause": [
        lambda evidence, trip, *_: evidence.holds.append(pause_over(trip.entries[-1], "trips")),
        lambda evidence, trip, batch, claim, _: evidence.holds.append(pause_over(claim.entries[0], "claims")),
    ],
    "false status": [
        *(lambda _, trip, batch, *__, to=to: relabel(batch, to) for to in ("refused", "cancelled", "handed_off")),
        lambda _, trip, *__: relabel(trip, "completed"),
        lambda _, trip, *__: trip.operations[0].update(status="done"),
        lambda _, trip, *__: setattr(trip.entries[-1], "status", "refused"),
        lambda evidence, trip, *_: evidence.books.remove(trip.entries[0].id),
    ],
    "not reconciled": [
        lambda evidence, *_: next(row_of(c, e) for c, e in evidence.entries if e.afterthought).update(status="done"),
        lambda evidence, *_: evidence.books.update(each.id for _, each in evidence.entries),
        lambda evidence, *_: evidence.unreported.add("bank-by-hand"),
        lambda evidence, *_: setattr(evidence, "has_operator_sent", True),
    ],
    "stuck": [
        lambda _, trip, *__: relabel(trip, "waiting"),
        lambda _, trip, *__: trip.operations[0].update(held_key="key"),
        lambda _, trip, *__: trip.inputs[0].update(data="{}"),
    ],
    "journal gap": [lambda _, trip, batch, claim, capped: claim.journal.pop()],
}


def test_every_promise_holds_for_many_writes_and_forged_evidence_is_caught(tmp_path_factory, monkeypatch):
    monkeypatch.setattr("benchmarks.faults.storm.WORKERS", 1)
    monkeypatch.setattr("benchmarks.faults.agency.people.POLL_SECONDS", 0.2)
    monkeypatch.setattr("benchmarks.faults.agency.bank.FAULTS", {"lost reply": 1, "dropped": 1})  # the quick ones
    with Postgres() as server:
        done = asyncio.run(trial.run(server, tmp_path_factory.mktemp("bank"), ERRANDS, 100, [], random.Random(1)))

    assert done.summary()["violations"] == {promise: [] for promise in FORGERIES}
    assert [case.runs[0]["phase"] for case in done.evidence.cases] == ["off", "done", "done", "capped"]
    for promise, forgeries in FORGERIES.items():
        for number, forge in enumerate(forgeries):
            forge(forged := copy.deepcopy(done.evidence), *forged.cases)
            assert checks.violations(forged)[promise], f"{promise}, forgery {number}"

"""A short storm, and proof that its checks can fail."""

import asyncio
import copy
import json
import random

import pytest

from benchmarks.faults import checks, plan, trial
from benchmarks.faults.__main__ import main
from benchmarks.faults.plan import Refund, Strike
from tests.support.postgres import Postgres

REFUNDS = [
    Refund("paid", "C-1", 25_000),
    Refund("rejected", "C-2", 25_000, approve=False),
    *(Refund(f"rival-{n}", "C-3", 15_000 + n) for n in range(3)),
    Refund("withdrawn", "C-4", 25_000, regret="withdraw"),
    Refund("cancelled", "C-5", 5_000, regret="cancel"),
    *(Refund(f"fault-{n}", f"D-{n}", 5_000, provider_faults=(kind,)) for n, kind in enumerate(plan.PROVIDER_FAULTS)),
]


def weather(folder, refunds, strikes=(), without=()):
    with Postgres() as server:
        return asyncio.run(trial.run(server, folder, refunds, list(strikes), random.Random(1), list(without)))


def broken(cases):
    return {promise for promise, found in checks.violations(cases).items() if found}


def twice(case):
    case.payments.append(case.payments[0] | {"id": "re_again"})


def unknown_when_done(case):
    stop = {"seq": len(case.journal) + 1, "kind": "stopped", "data": json.dumps({"status": "outcome_unknown"})}
    case.journal.append(stop)


FORGERIES = [
    ("double payment", twice),
    ("over the total or cap", lambda case: case.story.decisions.clear()),
    ("over the total or cap", lambda case: case.order_payments.insert(0, {"amount": 20_000})),
    ("lost approval or input", lambda case: case.approvals[0].update(status="void")),
    ("lost approval or input", lambda case: case.story.accepted.append("cancel")),
    ("lost approval or input", lambda case: case.inputs[-1].update(kind="cancel", after_seq=1)),
    ("lost approval or input", lambda case: setattr(case.story, "crash", "KeyError()")),
    ("false status", lambda case: case.payments.clear()),
    ("false status", lambda case: case.booked.clear()),
    ("false status", lambda case: case.order.update(refunded_cents=0)),
    *(("false status", lambda case, to=to: relabel(case, to)) for to in checks.AT_REST - {"completed"}),
    ("false status", unknown_when_done),
    ("stuck", lambda case: relabel(case, "waiting")),
    ("stuck", lambda case: case.operations[0].update(held_key="key")),
    ("stuck", lambda case: case.inputs[0].update(data="{}")),
    ("journal gap", lambda case: case.journal.pop(3)),
]


def relabel(case, status):
    case.runs[0]["status"] = case.story.ending = status


def test_every_promise_holds_through_a_storm_and_forged_evidence_is_caught(tmp_path):
    storm = weather(tmp_path, REFUNDS, [Strike(kind, aimed=True, after=0) for kind in plan.STRIKES])

    summary = storm.summary()
    assert summary["violations"] == {promise: [] for promise in checks.PROMISES}
    assert all(summary["faults"][kind]["struck"] for kind in plan.STRIKES)
    assert all(summary["faults"][f"provider: {kind}"]["struck"] for kind in plan.PROVIDER_FAULTS)
    paid, rejected = storm.cases[:2]
    assert (paid.status, rejected.status) == ("completed", "refused")
    for number, (promise, forge) in enumerate(FORGERIES):
        forge(forged := copy.deepcopy(paid))
        assert promise in broken([forged]), f"forgery {number}"


def test_without_the_idempotency_key_a_late_payment_is_made_twice(tmp_path):
    late = Refund("late", "C-1", 5_000, provider_faults=("timeout",))

    assert "double payment" in broken(weather(tmp_path, [late], without=["idempotency-key"]).cases)


def test_without_fencing_a_frozen_worker_wakes_and_overwrites_its_run(tmp_path):
    freeze = Strike("SIGSTOP", aimed=True, after=0)
    assert broken(weather(tmp_path, [Refund("frozen", "C-1", 5_000)], [freeze], without=["fencing"]).cases)


def test_a_seed_fixes_the_refunds_and_the_strikes():
    def planned(seed):
        rng = random.Random(seed)
        return plan.refunds(200, rng), plan.strikes(200, rng)

    assert planned(1) == planned(1) != planned(2)
    assert len({refund.payment for refund in planned(1)[0]}) == 200


def test_a_count_out_of_range_is_refused(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["--refunds", "0"])
    assert "--refunds must be from 1 to 10,000" in capsys.readouterr().err

"""Real processes, killed at a moment that a loopback fake marks."""

import os
import re
import signal
import threading
from pathlib import Path

import pytest

from phasegate import Call
from tests.support.cli import fork, phasegate
from tests.support.openai import FakeOpenAI, Raw, tools_in
from tests.support.stripe import FakeStripe

TOOLS = {
    "collect_profile": "save_profile",
    "search": "search_gifts",
    "filter": "filter_and_score_gifts",
    "format": "format_gift_cards",
}
ARGUMENTS = {
    "save_profile": {"interests": ["coffee"], "budget_max": 60, "currency": "USD"},
    "search_gifts": {"query": "coffee"},
}


def use(monkeypatch, environment):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_refund_killed_in_its_payment_is_paid_once(moment, postgres_url, sqlite_url, monkeypatch):
    Path("phasegate.yaml").write_text("lease_seconds: 1\nrefunds: {payments: stripe}")
    with FakeStripe() as stripe:
        use(monkeypatch, stripe.env | {"PHASEGATE_DB": postgres_url if moment == "after" else sqlite_url})
        assert phasegate("run", "refunds", "refund A-104", "--id", "r", "--json").json["status"] == "needs_input"
        assert phasegate("send", "r", "yes", "--json").json["status"] == "needs_approval"
        hold = stripe.hold(moment)
        approving = fork("approve", "r", "--as", "sam", "--role", "supervisor")
        try:
            hold.wait(100)
        finally:
            approving.kill()
        approving.join()
        assert approving.exitcode == -signal.SIGKILL
        hold.release()
        assert f":{approving.pid};" in phasegate("show", "r").out
        resumed = phasegate("resume", "r", "--wait", "--json")
    assert (resumed.code, resumed.json["status"]) == (0, "completed")
    assert [operation["status"] for operation in resumed.json["operations"]] == ["done"]
    assert (len(stripe.ledger), stripe.paid("pi_a104")) == (1, 35_000)


class Shopper(FakeOpenAI):
    """Calls each phase's tool, but hangs the first time that it is shown `hangs_on`."""

    def __init__(self, hangs_on):
        super().__init__(otherwise=self.step)
        self.hangs_on, self.hung = hangs_on, threading.Event()

    def step(self, request):
        [tool] = tools_in(request)
        if tool == self.hangs_on and not self.hung.is_set():
            self.hung.set()
            return Raw(hang=True)
        if tool == "format_gift_cards":
            ids = re.findall(r'"id": ?"([^"]+)"', "".join(each["content"] or "" for each in request["messages"]))
            return Call(tool, cards=[{"id": each, "short_description": "For a coffee lover."} for each in ids[:5]])
        return Call(tool, **ARGUMENTS.get(tool, {}))


@pytest.mark.parametrize(("phase", "how"), [*((phase, signal.SIGKILL) for phase in TOOLS), ("search", signal.SIGINT)])
def test_a_gift_run_stopped_in_any_phase_repeats_no_finished_step(phase, how, postgres_url, monkeypatch):
    Path("phasegate.yaml").write_text("lease_seconds: 1\ngifts: {limits: {seconds: 300}}")
    with Shopper(TOOLS[phase]) as model:
        use(monkeypatch, model.environment() | {"PHASEGATE_DB": postgres_url})
        running = fork("run", "gifts", "My sister loves coffee. Up to $60.", "--id", "g", "--json")
        try:
            assert model.hung.wait(100)
        finally:
            os.kill(running.pid, how)
        running.join()
        left = phasegate("show", "g", "--json").json
        assert (left["status"], left["phase"]) == ("running", phase)
        if how == signal.SIGINT:
            assert (running.exitcode, left["holder"]) == (130, None)
        Path("phasegate.yaml").write_text("gifts: {limits: {seconds: 300}}")
        resumed = phasegate("resume", "g", "--wait", "--json").json
    assert (resumed["status"], len(resumed["output"]["gifts"])) == ("completed", 5)
    asked = [tools_in(request)[0] for request in model.requests]
    assert asked == sorted([*TOOLS.values(), TOOLS[phase]], key=[*TOOLS.values()].index)

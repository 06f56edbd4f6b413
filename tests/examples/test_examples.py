import hashlib
import json
import runpy
import sys
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLES)
    yield
    sys.modules.pop("claims", None)


def run(name):
    return runpy.run_path(str(EXAMPLES / name), run_name="__main__")


def test_a_claim_is_paid_after_its_documents_and_two_approvals(capsys):
    run("claims.py")
    assert capsys.readouterr().out.splitlines() == [
        "waiting Please send the invoice.",
        "needs_approval This is waiting for approval.",
        "completed The claim is paid.",
        "account='acc-1' cents=84000",
    ]


def test_the_script_pays_once_however_often_it_runs(capsys):
    run("script.py")
    run("script.py")
    assert capsys.readouterr().out.splitlines() == [f"The claim is paid. Transfers made now: {n}." for n in (1, 0)]


def test_one_yes_books_a_trip_and_a_full_hotel_undoes_its_flight(capsys):
    run("trip.py")
    _, booked, _, dropped, made = capsys.readouterr().out.splitlines()
    assert booked == "Your trip is booked. ['flight done', 'hotel done', 'charge done']"
    assert dropped.endswith("not been charged. ['flight undone', 'hotel declined', 'undo:flight done']")
    assert made.endswith(": flight to Oslo, hotel in Oslo, charge $500, flight to Venice, cancel flight ref-4")


def test_two_of_three_approvers_release_the_nights_invoices_after_a_reminder(capsys):
    run("payables.py")
    asked, reminded, *rest = capsys.readouterr().out.splitlines()
    assert ("200 invoices" in asked, "Reminder" in reminded) == (True, True)
    assert rest == [
        "ben approves: needs_approval",
        "cy rejects: needs_approval",
        "dee approves: completed",
        "Paid 200 invoices. {'done': 200}",
        "The bank made 200 transfers, and 0 invoices are unpaid.",
    ]


def test_the_service_keeps_its_tenants_apart(monkeypatch):
    people = [(name, tenant) for name in ("claimant", "first", "second") for tenant in ("north", "south")]
    keys = {
        hashlib.sha256(f"{name}@{tenant}".encode()).hexdigest(): {
            "id": name,
            "tenant": tenant,
            "roles": [] if name == "claimant" else ["adjuster"],
        }
        for name, tenant in people
    }
    Path("keys.json").write_text(json.dumps(keys))
    monkeypatch.setenv("API_KEYS", "keys.json")
    monkeypatch.delenv("DATABASE_URL", raising=False)
    service = run("service.py")

    with TestClient(service["app"]) as http:

        def call(key, path, body=None):
            method = "GET" if body is None else "POST"
            return http.request(method, f"/claims{path}", json=body, headers={"Authorization": f"Bearer {key}"})

        def approve(key):
            (approval,) = call("second@north", "/approvals").json()
            return call(key, f"/approvals/{approval['id']}/decision", {"approve": True})

        claim = {"workflow": "claims", "input": {"payout": {"account": "acc-1", "cents": 500}}}
        assert call("stranger", "/runs", claim).status_code == 401
        path = f"/runs/{call('claimant@north', '/runs', claim).json()['id']}"
        assert call("claimant@south", path).status_code == 404
        call("claimant@north", f"{path}/signals", {"name": "papers", "data": ["invoice.pdf"]})
        assert call("first@south", "/approvals").json() == []
        answers = [approve(key).status_code for key in ("first@south", "first@north", "first@north", "second@north")]
        assert answers == [404, 200, 403, 200]
        assert call("claimant@north", path).json()["status"] == "completed"
    assert {tenant: len(bank.transfers) for tenant, bank in service["banks"].items()} == {"north": 1}

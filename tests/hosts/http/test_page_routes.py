"""What the console, the inbox and the chat read. tests/hosts/pages tries the pages themselves."""

from datetime import timedelta
from types import SimpleNamespace

import pytest
from sqlalchemy import text

from phasegate import Caller, Schedule
from phasegate.checkpoints import trends
from phasegate.engine.engine import runtime_of
from phasegate.hosts.http import page_routes
from phasegate.hosts.inbox import requests
from phasegate.testing import Harness
from tests.support.expenses import People, claim, expenses, invoices, model_options, permits
from tests.support.travel import Desk, travel
from tests.support.web import client, host_app

north, south = People("north"), People("south")


def an_office(engine, desk, **options):
    app = host_app(engine, **options)

    async def get(caller, path, /, **params):
        response = await client(app, caller).get(path, params=params)
        assert response.status_code == 200, response.text
        return response.json()

    return SimpleNamespace(engine=engine, desk=desk, app=app, get=get)


@pytest.fixture
async def office(open_engine):
    desk = Desk()
    return an_office(await open_engine(expenses(), invoices(), permits(), deps=desk, **model_options()), desk)


@pytest.fixture
async def harness():
    desk, nightly = Desk(), Schedule.reconcile("nightly", cron="0 2 * * *", caller=north.kim)
    flows = (expenses(), permits(), travel(waits_at_last=True))
    async with Harness(*flows, deps=desk, schedules=[nightly], **model_options()) as engine:
        yield an_office(engine, desk)


def ids(page):
    return [each["id"] for each in page["items"]]


async def test_the_console_is_for_operators_and_shows_nothing_of_another_tenant(harness):
    run = await claim(harness.engine, north.ana, 350)
    await harness.engine.start("expenses", "Help", caller=north.ana)
    one_run = [f"/console/runs/{run.id}", f"/console/runs/{run.id}/timeline"]
    lists = [
        f"/console/{name}?workflow=expenses" for name in ("attention", "runs", "counts", "plots", "about", "diagram")
    ]
    for caller in (north.ana, north.ben):
        assert {(await client(harness.app, caller).get(path)).status_code for path in (*one_run, *lists)} == {403}
    for stranger in (south.kim, Caller.operator("kim")):
        assert {(await client(harness.app, stranger).get(path)).status_code for path in one_run} == {404}
        attention, found, counts, plots = [await harness.get(stranger, path, workflow="expenses") for path in lists[:4]]
        assert ({each["count"] for each in attention.values()}, ids(found), counts) == ({0}, [], [])
        assert not any(period["statuses"] for period in plots["periods"])
        assert ids(await harness.get(stranger, "/console/runs", key=f"north/{run.id}")) == []


@pytest.mark.parametrize("stranger", [south.ben, north.kim, Caller("ana", {"manager"}, "north")])
async def test_a_request_is_hidden_from_other_tenants_other_roles_and_whoever_asked(harness, stranger):
    approval = (await claim(harness.engine, north.ana, 350)).approval
    await harness.engine.decide(approval.id, approve=False, caller=north.ben)
    http, path = client(harness.app, stranger), f"/inbox/requests/{approval.id}"
    answers = [
        await http.get(path),
        await http.get(f"{path}/content"),
        await http.post(f"{path}/preview", json={"amend": {}}),
    ]
    assert ({each.status_code for each in answers}, ids(await harness.get(stranger, "/inbox/history"))) == ({404}, [])


async def test_every_kind_of_trouble_is_in_its_own_group_until_it_is_dealt_with(harness):
    engine, desk, ana = harness.engine, harness.desk, north.ana
    desk.drops, desk.refuses = {1_100}, {"filing"}
    await claim(engine, ana, 11, id="unknown")
    await claim(engine, ana, 12, id="bounced")
    await claim(engine, ana, 350, id="old")
    await engine.start("expenses", "Help \ud800", caller=ana, id="help")
    await engine.decide((await claim(engine, ana, 2000, id="capped")).approval.id, approve=True, caller=north.ben)
    await engine.send((await engine.start("permits", caller=ana, id="failed")).id, "Parking", caller=ana)
    await engine.signal("failed", "papers", {"pages": 2}, caller=ana)
    assert (await harness.get(north.kim, "/console/attention"))["approvals"]["count"] == 0
    desk.failed = {1_200}
    await engine.advance(days=1)

    found = await harness.get(north.kim, "/console/attention")
    groups = {name: [each.get("run_id", each["id"]) for each in group["items"]] for name, group in found.items()}
    groups["differences"] = sorted(each[:7] for each in groups["differences"])
    assert {name: runs for name, runs in groups.items() if runs} == {
        "unknown": ["unknown"],
        "failed": ["failed"],
        "approvals": ["old"],
        "handed_off": ["help"],
        "capped": ["capped"],
        "differences": ["bounced", "nightly"],
    }
    assert "address is not set" in found["failed"]["items"][0]["why"]
    assert (found["approvals"]["items"][0]["amount"], found["handed_off"]["items"][0]["title"]) == (
        "$350.00",
        "Help \ud800",
    )

    kim = client(harness.app, north.kim)
    assert (await client(harness.app, ana).post("/runs/help/answer", json={"close": True})).status_code == 403
    assert (await kim.post("/runs/help/answer", json={"text": "Done.", "close": True})).json()["reply"] == "Done."
    assert (await harness.get(north.kim, "/console/attention"))["handed_off"]["count"] == 0
    assert len(await harness.get(north.kim, "/runs", flagged=True)) == 3


async def test_runs_are_found_by_each_filter_a_page_at_a_time(office, monkeypatch):
    monkeypatch.setattr(page_routes, "PAGE", 2)
    paid = await claim(office.engine, north.ana, 20, id="paid")
    await office.engine.start("expenses", "Help", caller=north.ben, id="help")
    await office.engine.start("permits", caller=north.ana, id="permit")
    wanted = [
        ({}, ["permit", "help"]),
        ({"after": "help"}, ["paid"]),
        ({"status": "completed"}, ["paid"]),
        ({"workflow": "permits", "phase": "kind"}, ["permit"]),
        ({"caller": "ben"}, ["help"]),
        ({"flagged": True}, ["help"]),
        ({"where": "trip=T-1"}, ["paid"]),
        *(({"key": key}, ["paid"]) for key in ("paid", paid.operations[0].id, paid.operations[0].reference)),
        ({"key": "%' OR 1=1"}, []),
    ]
    for filters, expected in wanted:
        assert ids(await office.get(north.kim, "/console/runs", **filters)) == expected, filters
    for bad in ("key=%00", "caller=%00", "where=trip", "after=%00", "status=lost"):
        assert (await client(office.app, north.kim).get(f"/console/runs?{bad}")).status_code == 422, bad
    chats = await office.get(north.ana, "/chat/runs")
    assert [each["title"] for each in chats["items"]] == [None, "My hotel in Oslo was $20"]
    assert await office.get(north.kim, "/console/counts") == [
        {"workflow": "permits", "phase": "kind", "status": "needs_input", "runs": 1}
    ]
    assert (await office.get(north.kim, "/console/attention"))["handed_off"]["count"] == 1


async def test_history_has_the_latest_decision_first_and_misses_none(office, monkeypatch):
    monkeypatch.setattr(requests, "PAGE", 2)
    engine = office.engine
    first, second, third, old = [(await claim(engine, north.ana, amount)).approval for amount in (301, 302, 303, 304)]
    await engine.decide(old.id, approve=False, caller=north.cy)
    await runtime_of(engine).db.write(text("UPDATE phasegate_approvals SET closed_at = NULL"))  # as the first release
    await engine.cancel(third.run_id, caller=north.ana)
    await engine.decide(second.id, approve=False, reason="No receipt", caller=north.cy)
    await engine.decide(first.id, approve=True, caller=north.cy)

    page = await office.get(north.ben, "/inbox/history")
    rest = await office.get(north.ben, "/inbox/history", after=second.id)
    assert (ids(page), page["more"], ids(rest), rest["more"]) == (
        [first.id, second.id],
        True,
        [third.id, old.id],
        False,
    )
    assert [each["outcome"] for each in page["items"]] == ["The write is done, with the reference ref-1.", None]
    assert ids(await office.get(north.ben, "/inbox/history", about=third.run_id)) == [third.id]
    assert ids(await office.get(north.ben, "/inbox/history", about="ana")) == ids(page)

    batch = await engine.start("invoices", state={"lines": [{"payee": "a", "cents": 1}]}, caller=north.ana)
    await engine.decide(batch.approval.id, approve=True, caller=north.ben)
    assert [ids(await office.get(each, "/inbox/history"))[0] for each in (north.ben, north.cy)] == [
        batch.approval.id,
        first.id,
    ]


@pytest.mark.parametrize(
    ("cents", "told", "status"),
    [(25_000, "will come back", "needs_approval"), (15_000, "will not come back", "completed")],
)
async def test_a_preview_changes_nothing_and_tells_the_truth_about_a_second_approval(harness, cents, told, status):
    engine, amend = harness.engine, {"trip": "T-1", "amount_cents": cents}
    run, ben = await claim(engine, north.ana, 350), client(harness.app, north.ben)
    path = f"/inbox/requests/{run.approval.id}/preview"
    found = (await ben.post(path, json={"amend": amend})).json()
    assert (found["next"][0], told in found["next"][1]) == ("ana will be asked to confirm the change.", True)
    assert found["changes"] == [{"name": "amount", "before": "$350.00", "after": f"${cents // 100}.00"}]
    assert (await ben.post(path, json={"amend": amend | {"trip": "T-9"}})).json()[
        "objection"
    ] == "There is no such trip."
    assert [(await ben.post(path, json={"amend": each})).status_code for each in ({"trip": "T-1"}, None)] == [422, 422]
    assert await engine.get(run.id, caller=north.ana) == run

    await engine.decide(run.approval.id, approve=True, amend=amend, caller=north.ben)
    assert (await engine.send(run.id, "yes", caller=north.ana)).status == status


async def test_a_cancel_names_what_it_will_undo(harness):
    run = await harness.engine.send(
        (await harness.engine.start("travel", caller=north.ana)).id, "yes", caller=north.ana
    )
    actions = {each["name"]: each for each in (await harness.get(north.kim, f"/console/runs/{run.id}"))["actions"]}
    assert (set(actions), actions["cancel"]["effects"][-1].count("500")) == ({"resume", "back", "answer", "cancel"}, 3)
    assert actions["cancel"]["effects"][-1].startswith("This is undone, newest first: charge")


async def test_a_resume_that_is_left_to_a_worker_is_journalled_once_with_its_reason(harness):
    harness.desk.drops = {1_100}
    run, kim = await claim(harness.engine, north.ana, 11), client(host_app(harness.engine, background=True), north.kim)
    for _ in range(2):
        assert (await kim.post(f"/runs/{run.id}/resume", json={"reason": "The bank is back"})).status_code == 202
    await harness.engine.tick()
    assert [each.data for each in await harness.engine.journal(run, "resumed")] == [
        {"by": "kim", "reason": "The bank is back"}
    ]


async def test_plots_count_every_run_and_measure_waits_and_cost(office, monkeypatch):
    engine, hooks = office.engine, runtime_of(office.engine).db.hooks
    waiting, paid = await claim(engine, north.ana, 350), await claim(engine, north.ana, 350)
    monkeypatch.setattr(hooks, "clock_ahead", timedelta(days=2))
    await engine.decide(paid.approval.id, approve=True, caller=north.ben)
    today = [await claim(engine, north.ana, 5) for _ in range(2)]

    *_, before, empty, last = (await office.get(north.kim, "/console/plots", workflow="expenses"))["periods"]
    assert [each["statuses"] for each in (before, empty, last)] == [
        {"completed": 1, "needs_approval": 1},
        {},
        {"completed": 2},
    ]
    assert round(before["waits"]["approval"] / 3_600) == 48
    assert float(before["cost"]) == float(waiting.usage.cost + paid.usage.cost) > 0

    monkeypatch.setattr(trends, "MOST_RUNS", 2)
    monkeypatch.setattr(trends, "SAMPLE", 1)
    found = await office.get(north.kim, "/console/plots", workflow="expenses", days=1, utc_offset=330)
    assert (found["is_cut"], found["one_in"], len(found["periods"])) == (True, 2, 24)
    assert (found["periods"][-1]["start"][14:16], float(found["periods"][-1]["cost"])) == (
        "30",
        float(2 * today[0].usage.cost),
    )


async def test_a_customer_gets_choices_and_caveats_but_no_note_for_developers(harness):
    run = await harness.engine.start("expenses", "It was $20", caller=north.ana)
    assert (len(run.notes), (await harness.get(north.ana, f"/runs/{run.id}"))["notes"]) == (2, ["Keep your receipts."])
    asked = await harness.engine.start("permits", caller=north.ana)
    assert (await harness.get(north.ana, f"/runs/{asked.id}"))["choices"] == ["Parking", "<b>Roof</b> access"]
    assert (await client(harness.app, Caller("bo", tenant="north")).get(f"/chat/runs/{run.id}")).status_code == 404

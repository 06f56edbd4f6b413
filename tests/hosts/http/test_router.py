import asyncio
import base64
from contextlib import suppress

import httpx
import pytest
from fastapi import FastAPI

from phasegate import Caller, Status
from phasegate.errors import InvalidInput
from phasegate.http import router
from tests.support.flows import ANA, OPS, journal
from tests.support.web import client, host_app, serving, sign, stream_events
from tests.support.workers import reaches, until

ASYNC = {"Prefer": "respond-async"}


async def awaiting_approval(host):
    path = f"/runs/{(await host.start('payouts', '350'))['id']}"
    receipt = {"data": base64.b64encode(b"Receipt").decode(), "media_type": "text/plain"}
    await host.ana.post(f"{path}/messages", json={"text": "yes", "files": [receipt]})
    (approval,) = (await host.boss.get("/approvals")).json()
    return path, f"/approvals/{approval['id']}/decision"


def hold(host):
    """Keep each order in its first phase until the event is set."""
    release = asyncio.Event()
    host.shop.hook = release.wait
    return release


async def test_a_payout_is_confirmed_amended_and_paid(host):
    started = await host.ana.post("/runs", json={"workflow": "payouts", "text": "350"})
    assert (started.status_code, started.json()["reply"], started.json()["confirming"]) == (201, "Pay 350?", True)
    path = f"/runs/{started.json()['id']}"
    waiting = (await host.ana.post(f"{path}/messages", json={"text": "yes"})).json()
    assert (waiting["status"], waiting["confirming"]) == ("needs_approval", False)

    (approval,) = (await host.boss.get("/approvals")).json()
    assert approval["payload"] == {"account": "acc-1", "amount": 350}
    decision = {"approve": True, "amend": {"amount": 150}, "reason": "Part of it"}
    await host.boss.post(f"/approvals/{approval['id']}/decision", json=decision)
    done = (await host.ana.post(f"{path}/messages", json={"text": "yes"})).json()

    assert (done["operations"], host.bank.amounts) == ([{"description": "a payout of 150", "status": "done"}], [150])
    said = [each["text"] for each in (await host.boss.get(f"{path}/conversation")).json()["messages"]]
    assert said == ["350", "Pay 350?", "yes", "This is waiting for approval.", "Pay 150?", "yes", "Paid."]


async def test_the_second_decision_is_a_conflict(host):
    _, decision = await awaiting_approval(host)
    assert (await host.boss.post(decision, json={"approve": False})).json()["status"] == "refused"
    late = await host.boss.post(decision, json={"approve": True})
    assert (late.status_code, late.json()["code"], host.bank.paid) == (409, "conflict", [])


@pytest.mark.parametrize(
    ("caller", "reads", "moves", "diagram", "decides"),
    [
        pytest.param(Caller("bo"), 404, 404, 404, 404, id="another customer"),
        pytest.param(Caller("bo", {"auditor"}), 404, 404, 404, 404, id="another role"),
        pytest.param(Caller("ana", tenant="south"), 404, 404, 404, 404, id="a namesake in another tenant"),
        pytest.param(Caller("boss", {"supervisor"}, "south"), 404, 404, 404, 404, id="another tenant's supervisor"),
        pytest.param(Caller.operator("ops", tenant="south"), 404, 404, 404, 404, id="another tenant's operator"),
        pytest.param(Caller("boss", {"supervisor"}), 200, 403, None, None, id="its supervisor"),
        pytest.param(Caller("ana", {"supervisor"}), 200, None, 403, 403, id="its own caller"),
    ],
)
async def test_no_route_serves_the_wrong_caller_role_or_tenant(host, caller, reads, moves, diagram, decides):
    path, decision = await awaiting_approval(host)
    run_id, http = path.split("/")[2], client(host.app, caller)
    expected = {
        "/runs/{run_id}": (None, reads),
        "/runs/{run_id}/steps": (None, reads),
        "/runs/{run_id}/conversation": (None, reads),
        "/runs/{run_id}/events": (None, reads),
        "/runs/{run_id}/files/{file_id}": (None, reads),
        "/runs/{run_id}/diagram": (None, diagram),
        "/runs/{run_id}/messages": ({"text": "never mind"}, moves),
        "/runs/{run_id}/signals": ({"name": "address"}, moves),
        "/runs/{run_id}/back": ({"phase": "read"}, moves),
        "/runs/{run_id}/cancel": ({}, moves),
        "/runs/{run_id}/resume": ({}, moves),
        "/runs/{run_id}/resolve": ({"reference": "mine"}, moves or 403),
        "/runs/{run_id}/answer": ({"text": "All is well"}, moves or 403),
        "/approvals/{approval_id}/decision": ({"approve": True}, decides),
    }
    for_operators = ("/pause", "/unpause", "/pauses", "/caps", "/reconcile")
    for_anyone = ("/workflows", "/workflows/{workflow}", "/runs", "/approvals")
    assert {*expected, *for_operators, *for_anyone} == set(host.app.openapi()["paths"])
    before = await host.engine.get(run_id, caller=ANA)
    [file] = [
        file for each in (await host.ana.get(f"{path}/conversation")).json()["messages"] for file in each["files"]
    ]

    for route, (body, status) in expected.items():
        if status is not None:
            url = route.format(run_id=run_id, approval_id=decision.split("/")[2], file_id=file["id"])
            response = await (http.get(url) if body is None else http.post(url, json=body))
            assert response.status_code == status, route

    assert await host.engine.get(run_id, caller=ANA) == before
    assert len((await http.get("/runs")).json()) == (moves is None)
    assert len((await http.get("/approvals")).json()) == (decides is None)
    assert (await http.get("/runs", params={"before": run_id})).status_code == reads


async def test_every_route_asks_the_host_who_is_calling(host):
    del host.ana.headers["X-Caller"]
    for route, methods in host.app.openapi()["paths"].items():
        for method in methods:
            response = await host.ana.request(
                method, route.format(run_id="a", workflow="a", approval_id="a", file_id="a"), json={}
            )
            assert "x-caller" in response.json()["detail"], route


async def test_a_dependency_that_gives_no_caller_lets_nobody_in(host):
    app = FastAPI()
    app.include_router(router(host.engine, caller=lambda: None))
    with pytest.raises(TypeError, match="must give a Caller"):
        await client(app, ANA).get("/workflows")


async def test_a_customer_sees_no_state_error_or_holder(host):
    async def fail():
        raise RuntimeError("SECRET-ERROR")

    host.shop.hook = fail
    run = await host.start("orders")
    path = f"/runs/{run['id']}"
    shown = [(await host.ana.get(url)).text for url in ("/runs", path, f"{path}/events", f"{path}/conversation")]
    assert run["status"] == "error"
    assert all("Something went wrong" in text and "SECRET" not in text for text in shown)

    release = hold(host)
    await host.ana.post(f"{path}/resume", json={}, headers=ASYNC)

    async def holder():
        return (await host.engine.get(run["id"], caller=ANA)).holder

    held_by, busy = await until(holder), await host.ana.post(f"{path}/back", json={"phase": "take"})
    release.set()
    assert (busy.status_code, busy.json()["code"]) == (409, "busy")
    assert held_by not in busy.text
    await reaches(host.engine, Status.WAITING, run["id"])


async def test_typed_input_is_only_what_the_host_names(host):
    async def start(workflow, given):
        return await host.ana.post("/runs", json={"workflow": workflow, "input": given})

    assert (await start("orders", {"item": "jam"})).json()["output"] == {"item": "jam"}
    assert (await start("orders", {"paid": True})).status_code == 422
    assert (await start("payouts", {"payout": {"amount": 5}})).status_code == 403


async def test_a_customer_sends_only_the_signals_that_the_host_names(host):
    path = f"/runs/{(await host.start('orders'))['id']}/signals"
    assert (await host.ana.post(path, json={"name": "address", "data": "1 Main St"})).json()["phase"] == "payment"
    paid = {"name": "payment", "data": True}
    assert (await host.ana.post(path, json=paid)).status_code == 403
    assert (await client(host.app, OPS).post(path, json=paid)).json()["status"] == "completed"


@pytest.mark.parametrize("options", [{"signals": {"order": ["address"]}}, {"signals": {"orders": "address"}}])
async def test_a_mistaken_opt_in_is_refused_at_once(host, options):
    with pytest.raises(InvalidInput):
        host_app(host.engine, **options)


async def test_a_key_starts_one_run_for_each_caller(host):
    request = {"json": {"workflow": "payouts", "text": "50"}, "headers": {"Idempotency-Key": "k"}}
    clients = [host.ana, host.ana, host.ana, host.boss]
    ids = [each.json()["id"] for each in await asyncio.gather(*(http.post("/runs", **request) for http in clients))]
    assert ids[0] == ids[1] == ids[2] != ids[3]


async def test_a_repeated_key_changes_nothing_and_holds_for_one_route(host):
    run, key = await host.start("payouts", "50"), {"Idempotency-Key": "k"}
    for part, body in [("messages", {"text": "60"}), ("back", {"phase": "check"}), ("cancel", {})]:
        for _ in range(2):
            assert (await host.ana.post(f"/runs/{run['id']}/{part}", json=body, headers=key)).status_code == 200
    events = await journal(host.engine, await host.engine.get(run["id"], caller=ANA), "message", "back", "cancel")
    assert [event.kind for event in events] == ["message", "message", "back", "cancel"]


async def test_runs_are_listed_in_pages(host):
    ids = [(await host.start(workflow, "50"))["id"] for workflow in ("payouts", "orders", "payouts")]

    async def listed(**params):
        return [run["id"] for run in (await host.ana.get("/runs", params=params)).json()]

    assert await listed(limit=2) == [ids[2], ids[1]]
    assert await listed(before=ids[1]) == [ids[0]]
    assert await listed(status="waiting") == await listed(workflow="orders") == [ids[1]]


async def test_the_steps_say_where_a_run_can_go_back_to(host):
    path = f"/runs/{(await host.start('orders'))['id']}"

    async def ways_back():
        return [step["back_to"] for step in (await host.ana.get(f"{path}/steps")).json()]

    assert await ways_back() == ["take", "address", None]
    await host.ana.post(f"{path}/cancel", json={})
    assert await ways_back() == [None, None, None]


async def test_another_engine_streams_progress_live_and_resumes_it(host):
    release = hold(host)
    accepted = await host.ana.post("/runs", json={"workflow": "orders"}, headers=ASYNC)
    assert (accepted.status_code, accepted.json()["status"]) == (202, "running")
    path, text = f"/runs/{accepted.json()['id']}/events", ""

    async with (
        serving(host_app(await host.another_engine())) as url,
        httpx.AsyncClient(base_url=url, headers=sign(ANA), timeout=60, trust_env=False) as http,
    ):
        async with http.stream("GET", path) as response:
            async for chunk in response.aiter_text():
                text += chunk
                release.set()
        events = stream_events(text)
        rest = await http.get(path, headers={"Last-Event-ID": str(events[1][0])})

    assert [event[1:] for event in events] == [
        ("progress", {"number": 1, "total": 3, "label": "Taking the order"}),
        ("progress", {"number": 2, "total": 3, "label": "Address"}),
        ("reply", {"text": "Where to?"}),
        ("stopped", {"status": "waiting", "phase": "address", "reply": None}),
    ]
    assert stream_events(rest.text) == events[2:]


async def test_a_request_that_is_dropped_does_not_strand_its_run(host):
    release = hold(host)
    request = asyncio.create_task(host.start("orders"))
    (run,) = await until(lambda: host.engine.list(caller=ANA))
    request.cancel()
    with suppress(asyncio.CancelledError):
        await request
    release.set()
    assert (await reaches(host.engine, Status.WAITING, run.id))[0].reply == "Where to?"


async def test_in_the_background_the_run_is_left_to_a_worker(host):
    response = await client(host_app(host.engine, background=True), ANA).post("/runs", json={"workflow": "orders"})
    assert response.status_code == 202
    assert [run.id for run in await host.engine.tick()] == [response.json()["id"]]


async def test_a_supervisor_gets_the_diagram_as_a_picture_that_cannot_run(host):
    path, _ = await awaiting_approval(host)
    response = await host.boss.get(f"{path}/diagram")
    assert response.headers["content-type"] == "image/svg+xml"
    assert "sandbox" in response.headers["content-security-policy"]
    assert ">approve<" in response.text

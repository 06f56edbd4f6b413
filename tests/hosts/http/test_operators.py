"""The operators' routes, and what customers and approvers see of pauses, children and votes."""

import httpx
import pytest

from phasegate import Caller, Cap
from phasegate.errors import NotAllowed
from phasegate.hosts.http.demo import demo_app
from phasegate.hosts.local_server import Tokens
from phasegate.mcp import server
from phasegate.testing import Harness
from tests.nodes.writes.test_children import claims
from tests.support.travel import Desk, ana, ben, booked, cy, lines, ops, payables, payouts, travel
from tests.support.web import client, host_app


async def test_only_an_operator_may_pause_read_caps_reconcile_resolve_or_search():
    async with Harness(payouts(), deps=(desk := Desk())) as engine:
        desk.drops = {"ana"}
        run, http = await engine.start("payouts", caller=ana), client(host_app(engine), ana)
        answers = [await http.get(url) for url in ("/pauses", "/caps", "/runs?where=a=1")]
        answers += [await http.post(url, json={"workflow": "payouts"}) for url in ("/pause", "/unpause", "/reconcile")]
        answers += [await http.post(f"/runs/{run.id}/resolve", json={"reference": "mine"})]
        assert ([each.status_code for each in answers], await engine.pauses(caller=ops)) == ([403] * 7, [])


async def test_a_tenants_operator_pauses_that_tenant_and_its_customer_sees_only_that_it_is_on_hold():
    async with Harness(payouts(), deps=Desk()) as engine:
        app = host_app(engine)
        staff, theirs = client(app, Caller.operator("kim", tenant="t")), client(app, Caller("bo", tenant="t"))
        pause = (await staff.post("/pause", json={"workflow": "payouts", "reason": "SECRET"})).json()
        held, free = [await http.post("/runs", json={"workflow": "payouts"}) for http in (theirs, client(app, ana))]
        assert (held.json()["on_hold"], free.json()["status"], "SECRET" in held.text) == (True, "completed", False)
        assert (await staff.get("/pauses")).json() == [pause]
        assert (await staff.post("/unpause", json={"workflow": "payouts"})).json() == []
        assert (await theirs.get(f"/runs/{held.json()['id']}")).json()["on_hold"] is False


async def test_an_operator_reads_caps_and_a_customer_never_sees_the_alert():
    async with Harness(payouts(caps=[Cap("SECRET", 1)], capped="capped"), deps=Desk()) as engine:
        app, (_, run) = host_app(engine), [await engine.start("payouts", caller=ana) for _ in range(2)]
        urls = ("/runs", f"/runs/{run.id}/events", f"/runs/{run.id}/conversation")
        shown = "".join([(await client(app, ana).get(url)).text for url in urls])
        assert ("SECRET" in run.alerts[0], "SECRET" in shown, "alerts" in shown) == (True, False, False)
        assert [each["used"] for each in (await client(app, ops).get("/caps")).json()] == ["1"]


async def test_a_webhook_finds_a_run_by_its_reference_and_reconciles_that_write():
    async with Harness(travel(), deps=(desk := Desk())) as engine:
        run, http = await booked(engine), client(host_app(engine), ops)
        found = [(await http.get(f"/runs?where=reference=ref-2&where=cents={n}")).json() for n in (500, 501)]
        assert [[each["id"] for each in page] for page in found] == [[run.id], []]
        desk.failed = {"hotel 500"}
        for body in ({"dry_run": True, "since": "2020-01-01T00:00Z"}, {"operation": "ref-2"}):
            [difference] = (await http.post("/reconcile", json=body)).json()["differences"]
            assert (difference["effect"], difference["corrected"]) == ("hotel", "operation" in body)


async def test_approvers_see_the_votes_and_an_operator_resolves_one_item():
    async with Harness(payables(approval={"approvals": 2}), deps=(desk := Desk())) as engine:
        desk.drops, app = {"a", "b"}, host_app(engine)
        run = await engine.start("payables", state=lines("a", "b"), caller=ana)
        await engine.decide(run.approval.id, approve=True, caller=ben)
        [approval] = (await client(app, cy).get("/approvals")).json()
        assert (approval["approvals"], [vote["by"] for vote in approval["votes"]]) == (2, ["ben"])
        run, http = await engine.decide(run.approval.id, approve=True, caller=cy), client(app, ops)
        url, body = f"/runs/{run.id}/resolve", {"reference": "seen", "operation": run.operations[1].id}
        assert [(await http.post(url, json=each)).status_code for each in ({}, {"reference": "seen"})] == [422, 409]
        assert [each["status"] for each in (await http.post(url, json=body)).json()["operations"]] == [
            "unknown",
            "done",
        ]


async def test_a_child_can_be_read_and_drawn_though_the_engine_was_not_given_its_workflow():
    async with Harness(claims(payouts()), deps=Desk()) as engine:
        app = host_app(engine, signals={"payouts": []})
        run = (await client(app, ana).post("/runs", json={"workflow": "claims"})).json()
        children = (await client(app, ana).get("/runs", params={"parent": run["id"]})).json()
        assert {(each["id"], each["parent"]) for each in children} == {(each, run["id"]) for each in run["children"]}
        for part in ("steps", "diagram"):
            assert (await client(app, ops).get(f"/runs/{run['children'][0]}/{part}")).status_code == 200


async def test_a_child_only_workflow_is_not_offered():
    child = payouts(flow={"child_only": True})
    async with Harness(claims(child), child, deps=Desk()) as engine:
        http = client(host_app(engine), ana)
        assert (await http.get("/workflows")).json() == ["claims"]
        assert (await http.post("/runs", json={"workflow": "payouts"})).status_code == 403
        with pytest.raises(NotAllowed):
            server(engine, child, caller=ana, description="Pay.")


async def test_the_supervisor_of_serve_can_decide_an_approval_whose_role_is_computed():
    async with Harness(payables(approval={"role": lambda ctx: f"tier-{len(ctx.state.lines)}"}), deps=Desk()) as engine:
        tokens, staff = Tokens(), Caller("staff")
        run = await engine.start("payables", state=lines("a"), caller=ana)
        http = httpx.AsyncClient(transport=httpx.ASGITransport(demo_app(engine, tokens, staff)), base_url="http://host")
        for who, status in ((Caller("customer"), 404), (staff, 200)):
            http.headers["Authorization"] = f"Bearer {tokens.issue(who)}"
            answer = await http.post(f"/approvals/{run.approval.id}/decision", json={"approve": True})
            assert answer.status_code == status

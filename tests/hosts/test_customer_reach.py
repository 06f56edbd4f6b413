"""What a customer can see and do over HTTP and MCP."""

from typing import Literal

import pytest
from mcp import Client
from pydantic import BaseModel

from phasegate import Caller, Context, Declined, Receipt, Status, Workflow
from phasegate.errors import Conflict, NotFound
from phasegate.mcp import server
from phasegate.testing import Harness
from tests.support.flows import ANA, BOSS, OPS
from tests.support.web import client, host_app

SECRET = "MARGIN-42"


class Credit(BaseModel):
    amount: int = 5
    margin: str = SECRET


class Account(BaseModel):
    credit: Credit = Credit()


def credits(outcome, **effect):
    """check -> pay -> thanks -> done. The provider answers with `outcome`, or raises it."""
    flow = Workflow("credits", Context[Account, None])

    @flow.code(passes="pay")
    async def check(ctx) -> Literal["pay"]:
        return "pay"

    @flow.effect(of="credit", guards=["check"], then="thanks", declined="done", **effect)
    async def pay(ctx, credit: Credit, operation_id: str) -> Receipt:
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    @flow.code
    async def thanks(ctx) -> Literal["more"]:
        ctx.say(f"Done: {ctx.operations[0].description}.")
        ctx.note(f"Made {ctx.operations[0].description}.")
        return "more"

    flow.wait("more", reply="Anything else?", then="done")
    flow.end("done", Status.COMPLETED)
    return flow


def fail_to_record(ctx, credit, operation):
    raise ValueError(f"no ledger for {credit}")


OUTCOMES = {
    "needs_input": (Receipt("ref"), {}),
    "waiting": (Receipt("ref", pending=True), {"lookup": lambda ctx, credit, operation_id: None}),
    "outcome_unknown": (ConnectionError(SECRET), {}),
    "error": (Receipt("ref"), {"record": fail_to_record}),
    "completed": (Declined(SECRET), {}),
}


async def all_that_is_shown(engine):
    """The first status of a run, and every answer that its customer gets up to and after cancelling it."""
    ana = client(host_app(engine), ANA)
    started = await ana.post("/runs", json={"workflow": "credits", "text": "credit me"})
    run = f"/runs/{started.json()['id']}"
    moves = [started, await ana.post(f"{run}/back", json={"phase": "check"}), await ana.post(f"{run}/cancel", json={})]
    reads = [await ana.get(url) for url in ("/runs", run, f"{run}/steps", f"{run}/conversation", f"{run}/events")]
    assert {answer.status_code for answer in reads} == {200}
    return started.json()["status"], "\n".join(answer.text for answer in (*moves, *reads))


@pytest.mark.parametrize("status", OUTCOMES)
async def test_over_http_a_customer_never_sees_a_payloads_fields(status):
    outcome, options = OUTCOMES[status]
    async with Harness(credits(outcome, **options)) as engine:
        first, shown = await all_that_is_shown(engine)
        (run,) = await engine.list(caller=OPS)
    assert (first, run.operations[0].payload["margin"]) == (status, SECRET)
    assert SECRET not in shown
    assert "margin" not in shown


@pytest.mark.parametrize("status", OUTCOMES)
async def test_over_mcp_a_customer_never_sees_a_payloads_fields(status):
    outcome, options = OUTCOMES[status]
    async with (
        Harness(credits(outcome, **options)) as engine,
        Client(server(engine, "credits", caller=ANA, description="Give a credit.")) as mcp,
    ):
        result = await mcp.call_tool("run_credits_workflow", {"userGoal": "credit me"})
        polled = await mcp.call_tool("get_run_status", {"runId": result.structured_content["runId"]})
    assert (result.structured_content["status"], polled.structured_content["run"]["status"]) == (status, status)
    assert SECRET not in result.model_dump_json() + polled.model_dump_json()


async def test_a_customer_sees_what_describe_puts_in_words():
    async with Harness(credits(ConnectionError(), describe=lambda credit: f"a credit of {credit.amount}")) as engine:
        run = (await client(host_app(engine), ANA).post("/runs", json={"workflow": "credits", "text": "hi"})).json()
    assert (run["operations"][0]["description"], "a credit of 5" in run["reply"]) == ("a credit of 5", True)


def approvals():
    flow = Workflow("approvals", Context[Account, None])
    flow.approval("approve", of="credit", role="supervisor", approved="done", rejected="done")
    flow.end("done", Status.COMPLETED)
    return flow


async def test_a_customer_does_not_see_the_payload_that_waits_for_approval_even_with_the_role():
    async with Harness(approvals()) as engine:
        own, run = client(host_app(engine), BOSS), await engine.start("approvals", caller=BOSS)
        shown = [await own.get(url) for url in ("/approvals", f"/runs/{run.id}", f"/runs/{run.id}/events")]
    assert (shown[0].json(), shown[1].json()["status"]) == ([], "needs_approval")
    assert SECRET not in "".join(answer.text for answer in shown)


# Going back


def pins(*, reopen=None):
    """ask -> verify, with one try at the PIN."""
    flow = Workflow("pins", Context[Account, None])
    flow.wait("ask", reply="Your PIN?", then="verify", label="PIN")

    @flow.code
    async def verify(ctx) -> Literal["open", "locked"]:
        return "open" if ctx.message == "1234" else "locked"

    flow.end("open", Status.COMPLETED)
    flow.end("locked", Status.BLOCKED, reopen=reopen)
    return flow


async def locked_out(engine):
    run = await engine.start("pins", caller=ANA)
    return await engine.send(run.id, "0000", caller=ANA)


@pytest.mark.parametrize(
    ("caller", "reopen", "code", "status"),
    [
        (ANA, None, 409, "blocked"),
        (OPS, None, 200, "needs_input"),
        (Caller.operator("ana"), None, 200, "needs_input"),
        (ANA, "ask", 200, "needs_input"),
    ],
    ids=["customer", "operator", "operator of their own run", "customer at an end that reopens"],
)
async def test_only_an_operator_can_go_back_from_an_end_that_does_not_reopen(caller, reopen, code, status):
    async with Harness(pins(reopen=reopen)) as engine:
        run, http = await locked_out(engine), client(host_app(engine), caller)
        (step,) = (await http.get(f"/runs/{run.id}/steps")).json()
        answer = await http.post(f"/runs/{run.id}/back", json={"phase": "ask"})
        assert (answer.status_code, (await engine.get(run.id, caller=ANA)).status) == (code, status)
    assert ("ask" in step.values()) == (code == 200)


async def test_a_customer_cannot_go_back_from_a_closed_end_while_something_else_has_woken_the_run():
    async with Harness(pins()) as engine:
        run = await locked_out(engine)
        await engine.back(run.id, "verify", caller=OPS, background=True)
        with pytest.raises(Conflict, match="only an operator"):
            await engine.back(run.id, "ask", caller=ANA)


async def test_a_back_that_is_queued_beside_a_guess_buys_no_second_guess():
    async with Harness(pins()) as engine:
        run = await engine.start("pins", caller=ANA)
        await engine.send(run.id, "0000", caller=ANA, background=True)
        await engine.back(run.id, "ask", caller=ANA, background=True)
        await engine.send(run.id, "1234", caller=ANA, background=True)
        assert [each.status for each in await engine.tick()] == ["blocked"]


# The list of approvals


async def test_one_callers_hundred_requests_do_not_hide_anothers():
    async with Harness(approvals()) as engine:
        for _ in range(100):
            await engine.start("approvals", caller=Caller("bo"))
        asked, boss = await engine.start("approvals", caller=ANA), client(host_app(engine), BOSS)
        first = (await boss.get("/approvals")).json()
        second = (await boss.get("/approvals", params={"after": first[-1]["id"]})).json()
    assert (len(first), [each["id"] for each in second]) == (100, [asked.approval.id])


async def test_paging_skips_nothing_when_the_last_approval_of_a_page_has_been_decided(open_engine):
    engine = await open_engine(approvals())
    asked = [(await engine.start("approvals", caller=ANA)).approval for _ in range(5)]
    assert await engine.approvals(caller=BOSS, limit=2) == asked[:2]
    await engine.decide(asked[1].id, approve=True, caller=BOSS)
    assert await engine.approvals(caller=BOSS, limit=2, after=asked[1]) == asked[2:4]
    assert await engine.approvals(caller=BOSS, after=asked[1].id) == asked[2:]
    assert await engine.approvals(caller=BOSS, after=asked[4]) == []


@pytest.mark.parametrize("stranger", [Caller("bo"), Caller("boss", roles={"supervisor"}, tenant="other")])
async def test_paging_does_not_tell_a_stranger_that_an_approval_exists(stranger):
    async with Harness(approvals()) as engine:
        asked, http = await engine.start("approvals", caller=ANA), client(host_app(engine), stranger)
        answers = [await http.get("/approvals", params={"after": each}) for each in (asked.approval.id, "ap-none")]
        with pytest.raises(NotFound):
            await engine.approvals(caller=stranger, after=asked.approval.id)
    assert [answer.status_code for answer in answers] == [404, 404]

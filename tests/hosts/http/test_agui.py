"""The AG-UI endpoint, driven by the protocol's own client, which rejects any event that is out of place."""

import asyncio
import base64
import json
from contextlib import AsyncExitStack

import pytest
from pydantic import BaseModel

from tests.support.agui import agui_client
from tests.support.flows import ANA, BOSS, Bank, echo, payouts
from tests.support.loans import LIBRARIAN, Book, loans
from tests.support.tutor import CUT_OFF, Typist, tutor
from tests.support.web import client, host_app, serving, sign


class NewLoan(BaseModel):
    book: Book
    rare: bool = False


@pytest.fixture
async def connect():
    async with AsyncExitStack() as stack:

        async def connected(engine, **options):
            url = await stack.enter_async_context(serving(host_app(engine, agui=True, **options)))
            return await stack.enter_async_context(agui_client(f"{url}/agui/{next(iter(engine.workflows))}", sign(ANA)))

        yield connected


def answer(turn, payload=None, status="resolved"):
    [interrupt] = turn.interrupts
    return [{"interruptId": interrupt["id"], "status": status} | ({} if payload is None else {"payload": payload})]


def values(turn, kind, field):
    return [event[field] for event in turn.events if event["type"] == kind]


async def test_streamed_text_arrives_in_pieces_and_a_false_start_is_taken_back(quick_engine, connect):
    first, second = asyncio.Event(), asyncio.Event()
    model = Typist(answers=[["A wrong start", first, CUT_OFF], ["Two and two", second, " is four."], ["Yes\ud800."]])
    engine = await quick_engine(tutor(), model=model, stream=True)
    events = engine.events

    async def releasing(*arguments, **options):
        """The model goes on only once the endpoint has read what it wrote so far."""
        async for event in events(*arguments, **options):
            yield event
            {"A wrong start": first, "Two and two": second}.get(event.data.get("text"), asyncio.Event()).set()

    engine.events, run = releasing, await connect(engine)
    turn = await run("What is two and two?")
    assert values(turn, "TEXT_MESSAGE_CONTENT", "delta") == ["Welcome.", "A wrong start", "Two and two", " is four."]
    assert (turn.error, turn.said, turn.state["status"]) == (None, ["Welcome.", "Two and two is four."], "needs_input")
    assert [each["role"] for each in (await run("Sure?")).messages[-3:]] == ["assistant", "user", "assistant"]


async def test_a_confirmation_is_an_interrupt_and_a_late_yes_confirms_nothing_else(quick_engine, connect):
    engine = await quick_engine(payouts(), deps=(bank := Bank()))
    run = await connect(engine)
    asked = await run("50")
    assert [(each["reason"], each["message"]) for each in asked.interrupts] == [("confirmation", asked.said[-1])]

    await engine.send(asked.state["id"], "70", caller=ANA)  # from another tab
    again = await run(resume=answer(asked, {"approved": True}))
    assert (bank.paid, "70" in again.said[-1], len(again.said)) == ([], True, 2)

    typed = await run("80", resume=answer(again, status="cancelled"))
    done = await run(resume=answer(typed, {"approved": True}))
    assert (done.state["status"], done.interrupts, len(bank.paid), "80" in str(bank.paid)) == ("completed", [], 1, True)

    dismissed = await run(resume=answer(await run("60", thread="t-2"), status="cancelled"), thread="t-2")
    assert (dismissed.error, dismissed.interrupts, len(bank.paid)) == (None, [], 1)


async def test_typed_input_steps_an_approval_and_a_signal_show_no_more_than_the_router(quick_engine, connect):
    engine = await quick_engine(loans(), deps={})
    run = await connect(engine, inputs={"loans": NewLoan}, signals={"loans": ["collected"]})
    waiting = await run(forwardedProps={"input": {"book": {"title": "Dune"}, "rare": True}})
    assert (waiting.state["status"], values(waiting, "STEP_STARTED", "stepName")) == ("needs_approval", ["Approval"])

    [approval] = await engine.approvals(caller=LIBRARIAN)
    await engine.decide(approval.id, approve=True, caller=LIBRARIAN, reason="SECRET-REASON")
    ready = await run()
    assert ready.said == ["This is waiting for approval.", "It is ready to collect."]
    assert ready.interrupts[0]["responseSchema"]["required"] == ["branch"]

    done = await run(resume=answer(ready, {"branch": "north"}))
    assert values(done, "RUN_FINISHED", "result")[0]["collected"]["branch"] == "north"
    assert done.state == (await client(host_app(engine), ANA).get(f"/runs/{done.state['id']}")).json()
    assert "SECRET" not in json.dumps([turn.events for turn in (waiting, ready, done)])


async def test_a_failure_is_a_run_error_that_keeps_its_cause_private(quick_engine, connect):
    async def fail(ctx):
        raise OSError("SECRET-CAUSE")

    turn = await (await connect(await quick_engine(echo(fail))))("Hello")
    assert (values(turn, "RUN_ERROR", "code"), "SECRET" in json.dumps(turn.events)) == (["error"], False)


def request(*contents, **more):
    messages = [{"id": f"m{number}", "role": "user", "content": each} for number, each in enumerate(contents)]
    return {"threadId": "t-1", "runId": "r-1", "messages": messages} | more


async def test_a_thread_is_its_callers_own_and_repeats_nothing_and_outlives_its_run(quick_engine):
    engine = await quick_engine(echo())
    app = host_app(engine, agui=True)
    for said in (["one"], ["one"], ["one", "bye"], ["one", "bye"], ["one", "bye", "again"]):
        assert (await client(app, ANA).post("/agui/echo", json=request(*said))).status_code == 200
    await client(app, BOSS).post("/agui/echo", json=request("made up", "mine"))
    found = [[run.state["found"] for run in await engine.list(caller=who)] for who in (ANA, BOSS)]
    assert found == [[["again"], ["one", "bye"]], [["mine"]]]


async def test_a_large_picture_comes_with_its_message(quick_engine):
    async def keep(ctx):
        files.extend(await ctx.files())

    files, photo = [], b"\x89PNG\r\n\x1a\n" * 100_000
    source = {"type": "data", "value": base64.b64encode(photo).decode(), "mimeType": "image/png"}
    app = host_app(await quick_engine(echo(keep)), agui=True)
    await client(app, ANA).post("/agui/echo", json=request([{"type": "image", "source": source}]))
    assert [file.data for file in files] == [photo]


async def test_a_bad_request_gets_its_status_and_starts_nothing(quick_engine):
    engine = await quick_engine(echo())
    http, link = client(host_app(engine, agui=True), ANA), {"type": "url", "value": "https://a.example/b.png"}
    for path, body, status, words in [
        ("ecko", request("Hi"), 422, "Did you mean 'echo'"),
        ("echo", {"messages": []}, 422, "threadId"),
        ("echo", request("x" * 32_001), 422, "Shorten it"),
        ("echo", request([{"type": "image", "source": link}]), 422, "fetches nothing"),
        ("echo", request("Hi", forwardedProps={"input": {"found": []}}), 403, "no typed input"),
        ("echo", request("Hi", forwardedProps={"input": 3}), 422, "must be an object"),
        ("echo", request("Hi", state=[0] * 300_000), 413, "Send less"),
    ]:
        response = await http.post(f"/agui/{path}", json=body)
        assert (response.status_code, words in response.json()["detail"]) == (status, True), response.text
    assert await engine.list(caller=ANA) == []

"""Every function that a user can pass may be sync or async, and what it returns is checked."""

import asyncio
import contextvars
import threading
from collections import Counter
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from functools import partial
from typing import Literal

import httpx2
import pytest
from fastapi import FastAPI
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings

from phasegate import BlockingEngine, Call, Context, Engine, Limits, Receipt, Results, Status, Workflow, tool
from phasegate.errors import Incompatible, InvalidInput
from phasegate.http import router
from phasegate.mcp import server
from phasegate.testing import Harness, ScriptedModel
from tests.support.cli import phasegate
from tests.support.flows import ANA, BOSS, OPS, Bank, Claim, Payout, echo, library, payouts, search
from tests.support.web import client, serving


def as_sync(function):
    return function


def as_async(function):
    async def call(*arguments):
        await asyncio.sleep(0)
        return function(*arguments)

    return call


def as_lambda_of_async(function):
    return lambda *arguments: as_async(function)(*arguments)


def as_partial_of_async(function):
    return partial(as_async(function))


def as_async_object(function):
    class Caller:
        async def __call__(self, *arguments):
            return function(*arguments)

    return Caller()


def as_future(function):
    async def call(*arguments):
        return asyncio.ensure_future(as_async(function)(*arguments))

    return call


every_form = pytest.mark.parametrize(
    "form", [as_sync, as_async, as_lambda_of_async, as_partial_of_async, as_async_object, as_future]
)
both_forms = pytest.mark.parametrize("form", [as_sync, as_async])

ANSWERS = {
    "output": {"total": 5},
    "prompt": "Take the order.",
    "when": True,
    "reply": "Rewritten.",
    "fallback": Call("quote"),
    "model phase": "screen",
    "code phase": "details",
    "wait reply": "Any details?",
    "confirm needed": True,
    "ask": "Sure?",
    "approval needed": True,
    "approval reply": "Asking.",
    "key": "account",
    "describe": "a transfer",
    "check": None,
    "lookup": None,
    "idempotent_for": timedelta(0),
    "effect": Receipt("sent"),
    "record": None,
    "end reply": "Sent.",
}


def transfers(form, called, answers):
    """talk -> screen -> details -> confirm -> approve -> pay. Each function gives its entry in `answers`."""

    def hook(name):
        def answer(*_):
            called[name] += 1
            if isinstance(answers[name], Exception):
                raise answers[name]
            return answers[name]

        return form(answer)

    @tool(when=hook("when"))
    def quote() -> int:
        """Give a price."""
        return 5

    flow = Workflow("transfers", Context[Claim, None], output=hook("output"))

    @flow.model(prompt=hook("prompt"), tools=[quote], reply=hook("reply"), fallback=hook("fallback"), tries=1)
    def talk(ctx, results: Results) -> Literal["screen"] | None:
        return hook("model phase")()

    @flow.code
    def screen(ctx) -> Literal["details"]:
        ctx.state.payout = Payout(amount=5)
        return hook("code phase")()

    flow.wait("details", reply=hook("wait reply"), then="confirm")
    flow.confirm(
        "confirm", of="payout", ask=hook("ask"), needed=hook("confirm needed"), yes="approve", no="end", other="end"
    )
    terms = {"needed": hook("approval needed"), "reply": hook("approval reply")}
    flow.approval("approve", of="payout", role="supervisor", approved="pay", rejected="end", **terms)
    options = {name: hook(name) for name in ("key", "describe", "check", "lookup", "idempotent_for", "record")}

    @flow.effect(of="payout", guards=["confirm", "approve"], then="end", declined="end", **options)
    def pay(ctx, payout, operation_id: str) -> Receipt:
        return hook("effect")()

    flow.end("end", Status.COMPLETED, reply=hook("end reply"))
    return flow


async def walk(engine):
    """Take a transfer as far as it goes, and return each of its stops."""
    stops = [await engine.start("transfers", "hello", caller=ANA)]
    for text in ("go on", "none", "yes"):
        if stops[-1].status == "needs_input":
            stops.append(await engine.send(stops[0].id, text, caller=ANA))
    if stops[-1].approval:
        stops.append(await engine.decide(stops[-1].approval.id, approve=True, caller=BOSS))
    return stops


def talks_then_gives_up():
    return ScriptedModel("Hello.", "")


@every_form
async def test_each_function_of_a_workflow_is_awaited_and_its_answer_used(form):
    called, model = Counter(), talks_then_gives_up()
    answers = ANSWERS | {"effect": ConnectionError("reset")}
    async with Harness(transfers(form, called, answers), model=model) as engine:
        *stops, unknown = await walk(engine)
        answers["lookup"] = Receipt("found")
        done = await engine.resume(unknown.id, caller=ANA)
    assert [run.reply for run in (*stops, done)] == ["Rewritten.", "Any details?", "Sure?", "Asking.", "Sent."]
    assert (done.output, done.operations[0].description) == ({"total": 5}, "a transfer")
    assert (done.operations[0].reference, called["effect"], called["record"]) == ("found", 1, 1)
    assert (model.requests[0].tools, "Take the order." in model.requests[0].text) == (["quote"], True)
    assert called.keys() == ANSWERS.keys()


@both_forms
async def test_a_no_from_a_function_is_heard_as_a_no(form):
    called = Counter()
    answers = ANSWERS | {"confirm needed": False, "approval needed": False, "check": "Not today."}
    async with Harness(transfers(form, called, answers), model=talks_then_gives_up()) as engine:
        *_, run = await walk(engine)
    assert (called["ask"], called["approval reply"], called["effect"]) == (0, 0, 0)
    assert (run.operations[0].status, run.operations[0].reason) == ("never_sent", "Not today.")


@both_forms
async def test_a_tool_whose_condition_is_false_is_not_shown(form):
    model = ScriptedModel("Hello.")
    async with Harness(transfers(form, Counter(), ANSWERS | {"when": False}), model=model) as engine:
        await engine.start("transfers", "hello", caller=ANA)
    assert model.requests[0].tools == []


WRONG = {
    "output": object(),
    "prompt": None,
    "reply": 5,
    "fallback": 5,
    "model phase": "nowhere",
    "code phase": None,
    "wait reply": None,
    "ask": 5,
    "approval reply": ["Asking."],
    "key": object(),
    "describe": None,
    "check": False,
    "lookup": "found",
}


@pytest.mark.parametrize("name", WRONG)
async def test_an_answer_of_the_wrong_type_is_an_error_and_nothing_is_written(name):
    called, answers = Counter(), ANSWERS | {name: WRONG[name]}
    async with Harness(transfers(as_async, called, answers), model=talks_then_gives_up()) as engine:
        *_, run = await walk(engine)
    assert (run.status, name in called, called["effect"]) == ("error", True, 0)


@both_forms
@pytest.mark.parametrize(
    ("wrong", "complaint"),
    [({"effect": "sent"}, "Receipt"), ({"effect": ConnectionError(), "idempotent_for": 3_600}, "timedelta")],
)
async def test_a_wrong_answer_after_the_send_leaves_the_outcome_unknown_and_sends_no_more(form, wrong, complaint):
    called = Counter()
    async with Harness(transfers(form, called, ANSWERS | wrong), model=talks_then_gives_up()) as engine:
        *_, run = await walk(engine)
    assert (run.status, called["effect"], complaint in run.error) == ("outcome_unknown", 1, True)


@pytest.mark.parametrize("answer", [None, 0, ""])
async def test_only_false_skips_a_guard(answer):
    answers = ANSWERS | {"confirm needed": answer, "approval needed": answer}
    async with Harness(transfers(as_async, Counter(), answers), model=talks_then_gives_up()) as engine:
        replies = [run.reply for run in await walk(engine)]
    assert replies[2:] == ["Sure?", "Asking.", "Sent."]


async def pay(engine, amount):
    run = await engine.start("payouts", str(amount), caller=ANA)
    return await engine.send(run.id, "yes", caller=ANA)


async def test_a_record_that_is_a_generator_does_not_count_as_having_run():
    async def record(ctx, payout, operation):
        yield

    async with Harness(payouts(record=record), deps=Bank()) as engine:
        run = await pay(engine, 5)
    assert (run.status, run.operations[0].settled, "generator" in run.error) == ("error", False, True)


# Keys


def keyed(key):
    """A workflow whose first write never settles, so that it keeps its key. A run soon stops waiting for one."""
    flow = Workflow("keyed", Context[Claim, Bank], limits=Limits(seconds=0.8))

    @flow.code(passes="pay")
    async def check(ctx) -> Literal["pay"]:
        return "pay"

    @flow.effect(of="payout", guards=["check"], then="done", declined="done", key=key)
    async def pay(ctx, payout, operation_id: str) -> Receipt:
        return await ctx.deps.pay(payout, operation_id)

    flow.end("done", Status.COMPLETED)
    return flow


async def statuses_of(key, *accounts):
    async with Harness(keyed(key), deps=Bank(faults=["lost"])) as engine:
        states = [Claim(payout=Payout(account=account, amount=5)) for account in accounts]
        return [(await engine.start("keyed", caller=ANA, state=state)).status for state in states]


@pytest.mark.parametrize("form", [as_sync, as_async, as_lambda_of_async])
async def test_a_key_keeps_out_a_second_write_for_the_same_thing_and_no_other(form):
    statuses = await statuses_of(form(lambda payout: payout.account), "a", "a", "b")
    assert statuses == ["outcome_unknown", "waiting", "completed"]


async def test_a_key_function_that_forgets_to_return_lets_no_two_writes_overlap():
    assert await statuses_of(lambda payout: None, "a", "b") == ["outcome_unknown", "waiting"]


@dataclass(frozen=True)
class Seats:
    numbers: frozenset[int]


# 0 and 8 share a slot in a small set, so it prints them in the order in which they were added.
EQUAL_KEYS = {
    "sets": (frozenset([0, 8]), frozenset([8, 0])),
    "sets in tuples": (("row", frozenset([0, 8])), ("row", frozenset([8, 0]))),
    "sets in dataclasses": (Seats(frozenset([0, 8])), Seats(frozenset([8, 0]))),
    "dicts": ({"shop": 1, "order": 2}, {"order": 2, "shop": 1}),
    "decimals": (Decimal("7.0"), Decimal("7.00")),
}


@pytest.mark.parametrize("keys", EQUAL_KEYS.values(), ids=EQUAL_KEYS)
async def test_equal_keys_never_let_two_writes_overlap(keys):
    statuses = await statuses_of(lambda payout: keys[int(payout.account)], "0", "1")
    assert statuses in (["outcome_unknown", "waiting"], ["error", "error"])


@pytest.mark.parametrize(
    "key",
    [
        lambda payout: object(),
        lambda payout: ("order", object()),
        lambda payout: (letter for letter in payout.account),
        lambda payout: payout.account.lower,
        lambda payout: f"order-{object()}",
    ],
    ids=["object", "in a tuple", "generator", "method", "in a str"],
)
async def test_an_address_in_memory_never_becomes_a_key(key):
    bank = Bank()
    async with Harness(keyed(key), deps=bank) as engine:
        run = await engine.start("keyed", caller=ANA, state=Claim(payout=Payout(amount=5)))
    assert (run.status, bank.calls, "`key` of 'pay'" in run.error) == ("error", 0, True)


async def test_key_and_describe_cannot_change_what_is_paid():
    def meddle(payout):
        payout.amount = 999
        return "a payout"

    bank = Bank()
    async with Harness(payouts(key=meddle, describe=meddle), deps=bank) as engine:
        await pay(engine, 5)
    assert bank.amounts == [5]


# What the Engine is given


@both_forms
async def test_notify_is_awaited(form):
    told = []
    async with Harness(payouts(), deps=Bank(), notify=form(told.append)) as engine:
        run = await pay(engine, 500)
        await engine.advance(minutes=1)
    assert [each.id for each in told] == [run.id]


async def test_a_notify_that_is_a_generator_does_not_lose_the_notice_in_silence(caplog):
    async def notify(run):
        yield

    async with Harness(payouts(), deps=Bank(), notify=notify) as engine:
        run = await pay(engine, 500)
    assert f"not told about run {run.id}" in caplog.text


@both_forms
async def test_a_watcher_is_awaited_for_each_event_in_order(form):
    heard = []
    async with Harness(echo()) as engine:
        with engine.watch(form(heard.append)):
            run = await engine.start("echo", "bye", caller=ANA)
        assert [event.seq for event in heard] == [event.seq for event in await engine.journal(run)]


@pytest.mark.parametrize("form", [as_sync, as_async, as_lambda_of_async])
@pytest.mark.parametrize("opener", ["sync", "async", "awaited"])
async def test_deps_stay_open_until_a_function_has_finished(form, opener):
    @contextmanager
    def session(caller):
        state = [caller.id]
        yield state
        state.clear()

    @asynccontextmanager
    async def async_session(caller):
        with session(caller) as state:
            yield state

    flow = Workflow("greeting", Context[Claim, list])
    flow.end("done", Status.COMPLETED, reply=form(lambda ctx: f"Open for {ctx.deps}."))
    deps = {"sync": session, "async": async_session, "awaited": as_async(async_session)}[opener]
    async with Harness(flow, deps=deps) as engine:
        assert (await engine.start(flow, caller=ANA)).reply == "Open for ['ana']."


def upgraded(upgrade):
    flow = echo(version=2)
    flow.upgrade(from_version=1)(upgrade)
    return flow


@both_forms
async def test_an_upgrade_is_awaited_and_must_give_a_phase_and_a_state(quick_engine, form):
    run = await (await quick_engine(echo())).start("echo", "one", caller=ANA)
    wrong = await quick_engine(upgraded(form(lambda phase, state: (state, phase))))
    with pytest.raises(Incompatible, match=r"must return \(phase, state\)"):
        await wrong.send(run.id, "two", caller=ANA)
    right = await quick_engine(upgraded(form(lambda phase, state: (phase, {"found": ["new"]}))))
    assert (await right.send(run.id, "two", caller=ANA)).state["found"] == ["new", "two"]


@both_forms
def test_a_blocking_engines_function_is_awaited_and_must_give_an_engine(sqlite_url, form):
    with BlockingEngine(form(lambda: Engine(sqlite_url, [echo()]))) as engine:
        assert engine.start("echo", "bye", caller=ANA).status == "completed"
    with pytest.raises(InvalidInput, match="must return an Engine"):
        BlockingEngine(form(lambda: sqlite_url)).list(caller=OPS)


@both_forms
async def test_a_step_of_a_scripted_model_is_awaited(form):
    searched, model = [], ScriptedModel(form(lambda request: Call(search, query="tea")), form(lambda request: "Found."))
    async with Harness(library(), model=model, deps=searched) as engine:
        assert ((await engine.start("library", "tea?", caller=ANA)).reply, searched) == ("Found.", ["tea"])


# Sync functions


async def reply_of(function):
    flow = Workflow("greeting", Context[Claim, None])
    flow.end("done", Status.COMPLETED, reply=function)
    async with Harness(flow) as engine:
        run = await engine.start(flow, caller=ANA)
    return run.error or run.reply


async def test_a_sync_function_runs_off_the_event_loop_and_sees_the_callers_context_variables():
    request, here = contextvars.ContextVar("request"), threading.get_ident()
    request.set("r-1")
    assert await reply_of(lambda ctx: f"{request.get()} {threading.get_ident() != here}") == "r-1 True"


# What the hosts are given


@both_forms
async def test_the_routers_caller_is_awaited_and_must_give_a_caller(form):
    def sign_in():
        return given.pop(0)

    async def async_sign_in():
        return sign_in()

    app, given = FastAPI(), [ANA, "ana"]
    async with Harness(echo()) as engine:
        app.include_router(router(engine, caller=sign_in if form is as_sync else async_sign_in))
        start = partial(client(app, ANA).post, "/runs", json={"workflow": "echo", "text": "bye"})
        await start()
        with pytest.raises(TypeError, match="must give a Caller"):
            await start()
        assert [run.caller_id for run in await engine.list(caller=OPS)] == ["ana"]


class AnyToken:
    async def verify_token(self, token):
        return AccessToken(token=token, client_id=token, scopes=[])


@both_forms
async def test_the_mcp_servers_caller_is_awaited_and_must_give_a_caller(form):
    given = [ANA, "ana"]
    auth = AuthSettings.model_validate({"issuer_url": "http://127.0.0.1", "resource_server_url": None})
    options = {"caller": form(lambda token: given.pop(0)), "token_verifier": AnyToken(), "auth": auth}
    async with (
        Harness(echo()) as engine,
        serving(server(engine, "echo", description="Take a note.", **options).streamable_http_app()) as url,
        httpx2.AsyncClient(headers={"Authorization": "Bearer ana"}, trust_env=False) as http,
    ):
        async with Client(streamable_http_client(f"{url}/mcp", http_client=http)) as mcp:
            results = [await mcp.call_tool("run_echo_workflow", {"userGoal": "bye"}) for _ in range(2)]
        assert [result.is_error for result in results] == [False, True]
        assert [run.caller_id for run in await engine.list(caller=OPS)] == ["ana"]


def test_the_command_lines_app_may_be_an_async_function(sqlite_url, tmp_path, monkeypatch):
    (tmp_path / "async_service.py").write_text(
        "from phasegate import Engine\n"
        "from tests.support.flows import echo\n"
        f"async def make(): return Engine({sqlite_url!r}, [echo()])\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PHASEGATE_APP", "async_service:make")
    assert phasegate("run", "echo", "bye", "--json").json["status"] == "completed"

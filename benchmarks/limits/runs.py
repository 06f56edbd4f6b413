"""The limits on what reaches a run: from a caller, a model, a tool or the workflow's own code."""

from collections.abc import Callable
from typing import Any, Literal

import httpx
from fastapi import FastAPI
from pydantic import BaseModel

import phasegate.engine.graph  # noqa: F401 - before the forks, so that no trial is timed importing it
from benchmarks.limits.trial import Trials, filled
from phasegate import Call, Caller, Context, Results, Run, Status, Workflow, tool
from phasegate.graphs import gifts, refunds
from phasegate.http import router
from phasegate.testing import Harness, ScriptedModel
from tests.support.openai import FakeOpenAI, completion

TRIALS = Trials()
ANA, BOSS = Caller("cust-1"), Caller("boss", roles={"boss"})

# What each of the word rules works hardest on, and what is largest once it is escaped.
AWKWARD = (
    "9",
    "$1, ",
    "1.1,",
    "a ",
    "a",
    "not ",
    "refund A-101 and ",
    "loves tea, ",
    "ー千円",
    "😀",
    "a\u0301",
    " \n.",
)


class State(BaseModel):
    data: Any = None


Ctx = Context[State, None]


def one_step(function: Callable[[Ctx], object], **options: Any) -> Workflow[State, None]:
    flow = Workflow("trial", Ctx, **options)

    @flow.code
    def step(ctx: Ctx) -> Literal["done"]:
        function(ctx)
        return "done"

    flow.end("done", Status.COMPLETED)
    return flow


def waiting() -> Workflow[State, None]:
    flow = Workflow("trial", Ctx)
    flow.wait("given", signal=list[int], into="data", then="approve")
    flow.approval("approve", of="data", role="boss", approved="done", rejected="done", amended="done")
    flow.end("done", Status.COMPLETED)
    return flow


def talking(result: object = "") -> Workflow[State, None]:
    flow = Workflow("trial", Ctx)

    @tool
    def look(query: Any = None) -> object:
        """Look something up."""
        return result

    @flow.model(prompt="Help.", tools=[look], fallback=lambda ctx: "Sorry.")
    def assist(ctx: Ctx, results: Results) -> Literal["done"]:
        return "done"

    flow.end("done", Status.COMPLETED)
    return flow


def zeros(characters: int) -> list[int]:
    """As many values as fit in so much JSON."""
    return [0] * ((characters - 1) // 2)


def verdict(run: Run, limit: str) -> str | None:
    if run.status is Status.ERROR and limit in (run.error or ""):
        return "refused"
    assert run.status not in (Status.ERROR, Status.LIMIT_REACHED), run.error or run.limit
    return None


async def start(flow: Workflow[State, None], *given: Any, **options: Any) -> Run:
    async with Harness(flow) as engine:
        return await engine.start(flow, *given, **{"caller": ANA} | options)


async def answered(answer: object) -> tuple[Run, list[dict[str, Any]]]:
    """The run, and its calls, when a server gives every request this answer."""
    with FakeOpenAI(otherwise=answer) as server:
        async with Harness(flow := talking(), model=server.model()) as engine:
            run = await engine.start(flow, "Hello", caller=ANA)
            verdict(run, "no limit")
            return run, [call.data for call in await engine.journal(run, "call")]


@TRIALS.add("a message to the gift finder, in characters", 32_000)
async def gift_message(size: int) -> None:
    async with gifts.open_deps() as stores, Harness(flow := gifts.workflow(), deps=stores) as engine:
        for piece in AWKWARD:
            verdict(await engine.start(flow, filled(piece, size), caller=ANA), "no limit")


@TRIALS.add("a message to the refund assistant, in characters", 32_000)
async def refund_message(size: int) -> None:
    async with refunds.open_deps("sqlite:///shop.db") as desk, Harness(flow := refunds.workflow(), deps=desk) as engine:
        for piece in AWKWARD:
            run = await engine.send((await engine.start(flow, "refund A-104", caller=ANA)).id, "yes", caller=ANA)
            verdict(await engine.send(run.id, filled(piece, size), caller=ANA), "no limit")
            verdict(await engine.start(flow, filled(piece, size), caller=ANA), "no limit")


@TRIALS.add("an id, role or tenant, in characters", 200, times=100_000)
async def names(size: int) -> None:
    name = filled("😀", size)
    await start(waiting(), caller=Caller(name, {name}, name), id=name)


@TRIALS.add("a caller's roles", 100, times=10_000)
async def roles(size: int) -> None:
    await start(waiting(), caller=Caller("ana", {f"{number:0200}"[-200:] for number in range(size)}))


@TRIALS.add("a reason, in characters", 2_000, times=10_000)
async def reason(size: int) -> None:
    async with Harness(flow := waiting()) as engine:
        await engine.cancel((await engine.start(flow, caller=ANA)).id, caller=ANA, reason=filled("😀", size))


@TRIALS.add("a signal's data, in characters of JSON", 100_000)
async def signal(size: int) -> None:
    async with Harness(flow := waiting()) as engine:
        await engine.signal((await engine.start(flow, caller=ANA)).id, "given", zeros(size), caller=ANA)


@TRIALS.add("an amendment, in characters of JSON", 100_000)
async def amendment(size: int) -> None:
    async with Harness(flow := waiting()) as engine:
        run = await engine.signal((await engine.start(flow, caller=ANA)).id, "given", [1], caller=ANA)
        await engine.decide(run.approval.id, approve=True, amend=zeros(size), caller=BOSS)


@TRIALS.add("the first state, in characters of JSON", 1_000_000, times=20)
async def first_state(size: int) -> None:
    await start(waiting(), state={"data": zeros(size - len('{"data":}'))})


@TRIALS.add("a later state, in characters of JSON", 1_000_000, times=20)
async def later_state(size: int) -> str | None:
    grow = one_step(lambda ctx: setattr(ctx.state, "data", zeros(size - len('{"data":}'))))
    return verdict(await start(grow), "1,000,000")


@TRIALS.add("the output, in characters of JSON", 1_000_000, times=20)
async def output(size: int) -> str | None:
    return verdict(await start(one_step(str, output=lambda ctx: zeros(size))), "1,000,000")


@TRIALS.add("a paragraph of a reply, in characters", 32_000, times=1_000)
async def paragraph(size: int) -> str | None:
    return "cut" if len((await start(one_step(lambda ctx: ctx.say(filled("😀", size))))).reply) < size else None


@TRIALS.add("the notes of a turn", 50, times=1_000)
async def notes(size: int) -> str | None:
    run = await start(one_step(lambda ctx: [ctx.note(f"{number:02000}") for number in range(size)]))
    return "cut" if len(run.notes) < size else None


@TRIALS.add("messages queued for one run", 50)
async def queued(size: int) -> None:
    async with Harness(flow := waiting()) as engine:
        run = await engine.start(flow, caller=ANA)
        for _ in range(size):
            await engine.send(run.id, filled("😀", 32_000), caller=ANA)


@TRIALS.add("a page of runs", 1_000)
async def page(size: int) -> None:
    async with Harness(flow := waiting()) as engine:
        for _ in range(1_000):
            await engine.start(flow, caller=ANA, state={"data": zeros(10_000)}, background=True)
        assert len(await engine.list(caller=ANA, limit=size)) == size


@TRIALS.add("phases in a workflow, proved and drawn", 500)
async def phases(size: int) -> None:
    flow = Workflow("trial", Ctx)
    for number in range(size - 2):
        after = f"guard {number + 1}" if number < size - 3 else "write"
        flow.confirm(f"guard {number}", of="data", ask="Yes?", yes=after, no="done", other="guard 0")
    flow.effect(of="data", guards=[f"guard {n}" for n in range(size - 2)], then="done", declined="done", name="write")(
        lambda ctx, data, operation_id: None
    )
    flow.end("done", Status.COMPLETED)
    await start(flow, state={"data": 1})
    flow.draw("html")


@TRIALS.add("a model's text, in characters", 32_000, times=1_000)
async def model_text(size: int) -> str | None:
    run, _ = await answered(filled("<think", size))
    return "cut" if len(run.reply) < size else None


@TRIALS.add("a call's arguments, in characters", 32_000, times=1_000)
async def arguments(size: int) -> str | None:
    _, calls = await answered(completion(calls=[("look", '{"query":"' + filled("a ", size - 12) + '"}')]))
    return None if calls[0]["outcome"] == "ok" else "refused"


@TRIALS.add("the nesting of a call's arguments", 64)
async def nesting(size: int) -> str | None:
    _, calls = await answered(completion(calls=[("look", '{"query":' + "[" * size + "]" * size + "}")]))
    return None if calls[0]["outcome"] == "ok" else "refused"


@TRIALS.add("the calls of a step", 8, times=10_000)
async def calls_in_a_step(size: int) -> str | None:
    _, calls = await answered([Call("look", query=number) for number in range(size)])
    return "cut" if len(calls) < size else None


@TRIALS.add("a tool's result, in characters", 16_000, times=2_000)
async def result(size: int) -> str | None:
    async with Harness(flow := talking(filled("😀", size)), model=ScriptedModel(Call("look"))) as engine:
        [call] = await engine.journal(await engine.start(flow, "Hello", caller=ANA), "call")
    return "cut" if len(call.data["result"]) < size else None


@TRIALS.add("the body of an HTTP request, in bytes", 512 * 1_024, times=4_000)
async def body(size: int) -> str | None:
    async def chunks() -> Any:
        yield (opening := b'{"workflow":"trial"}')
        for sent in range(len(opening), size, 65_536):
            yield b" " * min(65_536, size - sent)

    async with Harness(waiting()) as engine:
        (app := FastAPI()).include_router(router(engine, caller=lambda: ANA))
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://app") as client:
            sent = await client.post("/runs", content=chunks(), headers={"Content-Type": "application/json"})
    return {201: None, 413: "refused"}[sent.status_code]

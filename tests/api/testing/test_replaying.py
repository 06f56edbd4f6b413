import json
from datetime import timedelta
from typing import Literal

import pytest
from langchain.agents import create_agent
from pydantic import BaseModel

from phasegate import Call, Context, File, Limits, Status, Workflow, tool
from phasegate.errors import InvalidInput
from phasegate.testing import Harness, HostileModel, ScriptedModel, replay
from tests.support.flows import ANA, BOSS, OPS, Bank, echo, finish, library, payouts, search


async def payout(amount, then=None, flow=None, **bank):
    flow = flow or payouts()
    async with Harness(flow, deps=Bank(**bank)) as engine:
        run = await engine.start(flow, str(amount), caller=ANA)
        run = await engine.send(run.id, "yes", caller=ANA)
        if then:
            await then(engine, run)
        return await engine.get(run.id, caller=ANA), await engine.journal(run)


def approve(**how):
    return lambda engine, run: engine.decide(run.approval.id, **{"approve": True} | how, caller=BOSS)


def expire(engine, run):
    return engine.advance(days=2, seconds=1)


@pytest.mark.parametrize(
    ("amount", "then", "faults", "status"),
    [
        (300, approve(), [], "completed"),
        (300, approve(approve=False), [], "refused"),
        (300, approve(amend={"amount": 100}), [], "needs_input"),
        (300, expire, [], "handed_off"),
        (300, lambda engine, run: engine.cancel(run.id, caller=ANA), [], "cancelled"),
        (300, lambda engine, run: engine.back(run.id, "read", caller=OPS), [], "needs_input"),
        (50, None, ["lost"], "completed"),
        (50, None, ["declined"], "blocked"),
        (50, lambda engine, run: engine.advance(hours=1), ["pending"], "waiting"),
    ],
)
async def test_unchanged_code_repeats_the_run_and_writes_nothing(amount, then, faults, status):
    recorded, journal = await payout(amount, then, faults=faults)
    run = await replay(payouts(), journal, deps=(bank := Bank()))
    assert (run.status, run.reply, run.state) == (status, recorded.reply, recorded.state)
    assert [each.reference for each in run.operations] == [each.reference for each in recorded.operations]
    assert bank == Bank()


async def test_a_write_in_the_first_turn_is_not_made_again():
    flow = payouts(confirm={"needed": lambda ctx: False})
    async with Harness(flow, deps=Bank()) as engine:
        journal = await engine.journal(await engine.start(flow, "50", caller=ANA))
    assert (await replay(flow, journal, deps=(bank := Bank()))).status is Status.COMPLETED
    assert bank == Bank()


async def test_an_operators_word_is_replayed():
    flow = payouts(lookup=None, idempotent_for=None)
    _, journal = await payout(50, lambda e, run: e.resolve(run.id, reference="r-9", caller=OPS), flow, faults=["lost"])
    assert (await replay(flow, journal, deps=Bank())).operations[0].reference == "r-9"


async def test_a_message_that_came_while_the_run_was_busy_is_replayed_there():
    async def withdraw(ctx, payout):
        if ctx.deps.faults:
            await engine.send(ctx.run_id, ctx.deps.faults.pop(), caller=ANA)

    flow = payouts(check=withdraw)
    async with Harness(flow, deps=Bank(faults=["never mind"])) as engine:
        run = await engine.start(flow, "50", caller=ANA)
        journal = await engine.journal(await engine.send(run.id, "yes", caller=ANA))
    run = await replay(flow, journal, deps=Bank())
    assert (run.phase, run.operations[0].status) == ("ask", "never_sent")


async def test_a_changed_route_is_reported_where_it_first_differs():
    _, journal = await payout(150)
    with pytest.raises(AssertionError) as failure:
        await replay(payouts(approval={"needed": None}), journal, deps=Bank())
    assert str(failure.value) == (
        "The run first differs at event 12, after it moved from 'confirm' to 'approve'.\n"
        "  recorded: it moved from 'approve' to 'pay'\n"
        "  now:      it asked the role 'supervisor' to approve {'account': 'acc-1', 'amount': 150}"
    )


async def test_a_changed_timer_is_a_difference():
    _, journal = await payout(300, expire)
    with pytest.raises(AssertionError, match=r"now: +it stayed in 'approve' as 'needs_approval'"):
        await replay(payouts(approval={"expires": timedelta(days=3)}), journal, deps=Bank())


async def test_a_saved_run_replays_with_no_model_and_no_tools(tmp_path):
    flow, file = library(), tmp_path / "runs" / "tea.json"
    model = ScriptedModel([Call(search, query="tea\0"), Call("publish")], "Which?", "", Call(finish, answer="12"))
    async with Harness(flow, model=model, deps=[]) as engine:
        run = await engine.start(flow, "Tea?", caller=ANA)
        await engine.save(await engine.send(run.id, "Green", caller=ANA), file)
    run = await replay(flow, file, deps=(searches := []))
    assert (run.reply, run.output, searches) == ("12", ["A book on tea\0"], [])
    with pytest.raises(AssertionError, match=r"recorded: it moved from 'research' to 'done'\n.*to 'review'"):
        await replay(library(second_phase=True), file)
    file.write_text(json.dumps(json.loads(file.read_text()) | {"output": ["Another"]}))
    with pytest.raises(AssertionError, match=r"same steps, but at its end output\[0\] is"):
        await replay(flow, file)


@pytest.mark.parametrize("mode", ["tools", "schema"])
@pytest.mark.parametrize("seed", range(2))
async def test_whatever_a_model_did_replays(seed, mode):
    flow = library(limits=Limits(result_chars=60), fallback=lambda ctx: Call(finish, answer="By rules."))
    async with Harness(flow, model=HostileModel(seed), deps=[], mode=mode) as engine:
        recorded = await engine.start(flow, "Tea?", caller=ANA)
        for _ in range(4):
            recorded = await engine.send(recorded.id, "More", caller=ANA)
        journal = await engine.journal(recorded)
    assert (await replay(flow, journal, deps=[], mode=mode)).state == recorded.state


class Book(BaseModel):
    year: int = 0
    today: str = ""


async def test_code_gets_typed_results_recorded_answers_and_the_recorded_date():
    flow = Workflow("shelf", Context[Book, None])

    @tool
    def newest() -> Book:
        return Book(year=years.pop())

    @flow.model(prompt="Find it.", tools=[newest])
    async def find(ctx, results) -> Literal["done"]:
        ctx.state.year = results.of(newest)[0].year + (await ctx.ask(Book, "How much later?")).year
        ctx.state.today = ctx.now.strftime("%Y")
        return "done"

    flow.end("done", Status.COMPLETED)
    years = [1990]
    model = ScriptedModel(RuntimeError("down"), Call(newest), Book(year=5))
    async with Harness(flow, model=model) as engine:
        await engine.advance(days=800)
        run = await engine.start(flow, "Go", caller=ANA)
        run = await engine.resume(run.id, caller=ANA)
        journal = await engine.journal(run)
    assert (await replay(flow, journal)).state == run.state | {"year": 1995}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "{}",
        "[" * 100_000,
        '[{"seq": 1}]',
        '[{"seq": 1, "step": 0, "at": "2026-01-01T00:00:00Z", "kind": "started", "data": {}}]',
    ],
    ids=range(6),
)
async def test_a_file_that_is_no_recording_is_refused(tmp_path, text):
    (file := tmp_path / "run.json").write_text(text)
    with pytest.raises(InvalidInput, match=r"Record it with Harness\.save"):
        await replay(library(), file)


async def test_a_run_with_files_replays_and_code_that_reads_them_needs_their_content():
    async def describes(ctx):
        ctx.say(str([(file.name, file.media_type, len(file.data)) for file in await ctx.files(latest=True)]))

    async def reads(ctx):
        ctx.say(str([file.data for file in await ctx.files(latest=True)]))

    async def record(flow):
        async with Harness(flow) as engine:
            run = await engine.start(flow, files=[photo], caller=ANA)
            return await engine.journal(await engine.send(run.id, "", files=[note], caller=ANA))

    photo, note = File(b"png", "image/png", "teapot.png"), File(b"Cracked", "Text/Plain; charset=utf-8")
    assert "[(None, 'text/plain', 7)]" in (await replay(echo(describes), await record(echo(describes)))).reply

    journal = await record(echo(reads))
    assert "Cracked" in (await replay(echo(reads), journal, files=[note, photo])).reply
    with pytest.raises(AssertionError, match="first differs"):
        await replay(echo(reads), journal, files=[photo])
    with pytest.raises(InvalidInput, match="must be a list of Files"):
        await replay(echo(reads), journal, files=photo)


async def test_an_agent_in_a_graph_phase_gets_the_recorded_answers_and_runs_its_own_tools_again():
    class Report(BaseModel):
        pass

    def weather(forecast):
        def outlook(city: str) -> str:
            """Give a city's forecast."""
            return f"{forecast} in {city}"

        flow = Workflow("weather", Context[Report, None])

        @flow.graph(build=lambda ctx: create_agent(ctx.model, [outlook]), input=lambda ctx: {"messages": ctx.message})
        def research(ctx, output) -> Literal["done"]:
            ctx.say(" / ".join(message.text for message in output["messages"][-2:]))
            return "done"

        flow.end("done", Status.COMPLETED)
        return flow

    with ScriptedModel(Call("outlook", city="Oslo"), "Take a coat.") as model:
        async with Harness(weather("Snow"), model=model) as engine:
            journal = await engine.journal(await engine.start("weather", "What shall I wear?", caller=ANA))

    run = await replay(weather("Snow"), journal)
    assert run.reply == "Snow in Oslo / Take a coat."
    with pytest.raises(AssertionError, match="Rain in Oslo"):
        await replay(weather("Rain"), journal)

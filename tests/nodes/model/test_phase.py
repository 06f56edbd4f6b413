import asyncio
import threading
from typing import Literal

import pytest

from phasegate import Call, Context, Limits, Status, ToolError, Workflow, tool
from phasegate.testing import ScriptedModel
from tests.support.flows import ANA, OPS, Notes, finish, journal, library, publish, search

DONE = Call(finish, answer="Read Dune.")


@pytest.fixture
def ask(quick_engine):
    """Run the library workflow on a script."""

    async def ask(*script, **options):
        ask.searches = []
        with ScriptedModel(*script) as ask.model:
            ask.engine = await quick_engine(library(**options), model=ask.model, deps=ask.searches)
            return await ask.engine.start("library", "Find me a book", caller=ANA)

    return ask


async def test_the_model_sees_only_this_phases_tools_and_this_visits_calls(ask):
    run = await ask(Call(search, query="sand"), DONE, Call(publish), second_phase=True)
    assert [request.tools for request in ask.model.requests] == [["search", "finish"]] * 2 + [["publish"]]
    assert ["A book on sand" in request.text for request in ask.model.requests] == [False, True, False]
    assert (run.status, run.reply, run.output) == ("completed", "Read Dune.", ["A book on sand"])
    assert (run.usage.model_calls, run.usage.tool_calls, run.progress.number, run.progress.total) == (3, 3, 2, 2)


async def test_a_tool_of_another_phase_does_not_run_and_the_error_lists_only_this_phases(ask):
    await ask(Call(publish), "Sorry.", second_phase=True)
    assert ask.searches == []
    assert ask.model.requests[1].messages[-1].text.endswith("The tools that you can use: search and finish.")


async def test_a_tool_whose_condition_is_false_is_neither_shown_nor_run(ask):
    @tool(when=lambda ctx: bool(ctx.state.found))
    def borrow() -> str:
        return "borrowed"

    run = await ask(Call(borrow), Call(search, query="sand"), Call(borrow), DONE, tools=[borrow])
    assert ["borrow" in request.tools for request in ask.model.requests] == [False, False, True, True]
    calls = [event.data for event in await journal(ask.engine, run, "call")]
    assert [call["outcome"] for call in calls if call["tool"] == "borrow"] == ["refused", "ok"]


@pytest.mark.parametrize(
    ("arguments", "named"), [({}, "query"), ({"query": 3}, "query"), ({"query": "a", "as": "b"}, "as")]
)
async def test_wrong_arguments_go_back_to_the_model(ask, arguments, named):
    await ask(Call(search, **arguments), DONE)
    assert ask.searches == []
    assert f"Wrong arguments. {named}:" in ask.model.requests[1].messages[-1].text


async def test_calls_run_at_once_and_their_results_come_in_call_order(ask):
    both, both_threads = asyncio.Barrier(2), threading.Barrier(2, timeout=10)

    @tool(timeout=10)
    async def meet(name: str) -> str:
        await both.wait()
        await asyncio.sleep(0.05 if name == "first" else 0)
        return name

    @tool(timeout=10)
    def block() -> str:
        both_threads.wait()
        return "met"

    run = await ask(
        [Call(meet, name="first"), Call(meet, name="second"), Call(block), Call(block), DONE], tools=[meet, block]
    )
    results = [event.data["result"] for event in await journal(ask.engine, run, "call")]
    assert results == ["first", "second", "met", "met", "Read Dune."]


async def test_a_late_tool_is_cut_off_while_the_others_count(ask):
    @tool(timeout=0.05)
    def stuck() -> None:
        release.wait()

    release = threading.Event()
    run = await ask([Call(stuck), Call(search, query="sand")], DONE, tools=[stuck])
    release.set()
    assert [event.data["outcome"] for event in await journal(ask.engine, run, "call")] == ["late", "ok", "ok"]


async def test_an_exception_is_retried_and_its_words_and_secrets_never_reach_the_model(ask):
    @tool(retries=2)
    def flaky() -> str:
        tries.append(1)
        raise OSError("cannot reach postgresql://app:hunter2@db/shop")

    tries = []
    run = await ask(Call(flaky), DONE, tools=[flaky])
    [error] = [event.data["error"] for event in await journal(ask.engine, run, "call") if "error" in event.data]
    assert (len(tries), ask.model.requests[1].messages[-1].text) == (3, "Error: The tool failed.")
    assert error.startswith("OSError: cannot reach postgresql://app:***@db/shop (in flaky, test_phase.py line")


async def test_a_tool_error_is_told_to_the_model_and_not_retried(ask):
    @tool
    def picky() -> str:
        tries.append(1)
        raise ToolError("Name a shelf.")

    tries = []
    await ask(Call(picky), DONE, tools=[picky])
    assert (len(tries), ask.model.requests[1].messages[-1].text) == (1, "Error: Name a shelf.")


async def test_a_tool_cannot_change_the_state(ask):
    @tool
    def meddle(ctx) -> None:
        ctx.state.found.append("planted")

    assert (await ask(Call(meddle), DONE, tools=[meddle])).state == Notes(answer="Read Dune.").model_dump()


async def test_text_is_the_reply_and_the_conversation_goes_on(ask):
    run = await ask("About what?")
    assert (run.status, run.reply) == ("needs_input", "About what?")
    ask.model.add(DONE)
    run = await ask.engine.send(run.id, "Deserts", caller=ANA)
    assert [message.text for message in ask.model.requests[1].messages[1:]] == [
        "Find me a book",
        "About what?",
        "Deserts",
    ]
    assert (run.status, run.reply) == ("completed", "Read Dune.")


async def test_text_in_a_phase_that_does_not_talk_is_a_failed_try(ask):
    run = await ask("Hello", "", "Hello", talks=False)
    assert (run.status, run.limit, "Hello" in run.reply) == ("limit_reached", "tries", False)


async def test_a_reply_can_be_withheld(ask):
    def no_boasting(ctx, text):
        if "published" in text:
            raise ToolError("Nothing was published.")
        return text.upper()

    run = await ask("I published it.", "Not yet.", reply=no_boasting)
    assert run.reply == "NOT YET."
    assert "Nothing was published." in ask.model.requests[1].text
    assert "I published it." not in ask.model.requests[1].text


@pytest.mark.parametrize(
    ("queries", "nudge"),
    [
        (["sand"] * 4, "same arguments three times"),
        (
            ["books on sand dunes", "Books on sand dune!", "sand dunes, books on", "book on sand dunes"],
            "same arguments",
        ),
        (["nothing red", "nothing is blue", "absolutely nothing", "nothing at all, surely"], "keeps finding nothing"),
    ],
)
async def test_a_loop_gets_one_nudge_and_then_a_true_status(ask, queries, nudge):
    run = await ask(*(Call(search, query=query) for query in queries))
    assert (run.status, run.limit) == ("limit_reached", "loop")
    assert [request.text.count(nudge) for request in ask.model.requests] == [0, 0, 0, 1]


async def test_two_calls_alternating_with_no_change_of_state_are_a_loop(ask):
    @tool
    def look(at: str) -> str:
        return at

    run = await ask(*(Call(look, at=side) for side in ["left", "right"] * 2 + ["left"]), tools=[look])
    assert (run.limit, "alternating" in ask.model.requests[-1].text) == ("loop", True)


async def test_a_tool_that_keeps_failing_is_a_loop(ask):
    @tool(retries=0)
    def broken(what: str) -> str:
        raise OSError

    run = await ask(*(Call(broken, what=what) for what in ["apples", "tea", "wool"]), tools=[broken], tries=9)
    assert (run.limit, "broken keeps failing" in ask.model.requests[-1].text) == ("loop", True)


async def test_reading_one_order_after_another_is_no_loop(ask):
    run = await ask(*(Call(search, query=f"order A-10{n}") for n in range(6)), DONE)
    assert (run.status, await journal(ask.engine, run, "nudge")) == ("completed", [])


async def test_a_loop_stop_runs_the_fallback_and_the_notes_say_so(ask):
    run = await ask(*[Call(search, query="sand")] * 4, fallback=lambda ctx: DONE)
    assert run.status == "completed"
    assert run.notes == ["The fallback's rules were used in research, because the model kept repeating itself."]


async def test_with_no_model_the_fallback_runs_through_the_same_gate(quick_engine):
    def rules(ctx):
        return [Call(publish), DONE]

    engine = await quick_engine(library(fallback=rules), deps=(ran := []))
    run = await engine.start("library", "hi", caller=ANA)
    assert (run.status, ran, run.usage.model_calls) == ("completed", [], 0)
    assert "PHASEGATE_MODEL" in run.notes[0]


async def test_a_fallback_that_gets_nowhere_is_stopped(quick_engine):
    engine = await quick_engine(library(fallback=lambda ctx: Call(search, query="sand")), deps=[])
    assert (await engine.start("library", "hi", caller=ANA)).limit == "loop"


async def test_no_model_and_no_fallback_is_an_error_that_says_what_to_do(quick_engine):
    run = await (await quick_engine(library())).start("library", "hi", caller=ANA)
    assert (run.status, "Pass model=" in run.error) == ("error", True)


async def test_a_phase_may_have_a_model_of_its_own(quick_engine):
    with ScriptedModel(DONE) as own, ScriptedModel(Call(publish)) as shared:
        engine = await quick_engine(library(model=own, second_phase=True), model=shared, deps=[])
        assert (await engine.start("library", "hi", caller=ANA)).status == "completed"


async def test_the_step_limit_keeps_partial_output_and_a_resume_goes_on(ask):
    run = await ask(Call(search, query="sand"), Call(search, query="worms"), limits=Limits(steps=2))
    assert (run.status, run.limit, run.output) == ("limit_reached", "steps", ["A book on sand", "A book on worms"])
    ask.model.add(DONE)
    assert (await ask.engine.resume(run.id, caller=OPS)).reply == "Read Dune."


async def test_a_message_after_a_limit_is_heard_at_once(ask):
    run = await ask(Call(search, query="sand"), limits=Limits(steps=1))
    ask.model.add("Stopping.")
    assert (await ask.engine.send(run.id, "Enough", caller=ANA)).reply == "Stopping."
    assert ask.model.requests[-1].messages[-1].text == "Enough"


async def test_the_end_of_a_turn_is_kept_for_the_fallback(ask):
    topics = [Call(search, query=f"topic {n}") for n in range(4)]
    run = await ask(*topics, limits=Limits(steps=6), fallback=lambda ctx: DONE)
    assert (run.status, "near its limit" in run.notes[0]) == ("completed", True)


async def test_calls_over_the_limit_are_refused_with_one_error(ask):
    await ask([Call(search, query=f"topic {n}") for n in range(500)], DONE, limits=Limits(calls=2))
    assert len(ask.searches) == 2
    assert "the last 498 did not run" in ask.model.requests[1].messages[-1].text


async def test_a_long_result_is_cut_for_the_model_but_not_for_the_code(ask):
    run = await ask(Call(search, query="x" * 5_000), DONE, limits=Limits(result_chars=100))
    assert len(ask.model.requests[1].messages[-1].text) < 150
    assert len(run.output[0]) > 5_000


async def test_the_token_limit_spans_turns_and_survives_back(ask):
    run = await ask("About what?", limits=Limits(tokens=220))
    await ask.engine.back(run.id, "research", caller=OPS)
    run = await ask.engine.send(run.id, "Deserts", caller=ANA)
    assert (run.status, run.limit, run.usage.model_calls) == ("limit_reached", "tokens", 1)


async def test_a_function_that_speaks_and_stays_waits_for_the_answer_with_no_further_model_call(quick_engine):
    flow = Workflow("asks", Context[Notes, list])

    @flow.model(prompt="", tools=[search, finish])
    def research(ctx, results) -> Literal["done"] | None:
        ctx.say(f"You called {' and '.join(result.tool for result in results)}. What next?")

    flow.end("done", Status.COMPLETED)
    with ScriptedModel([DONE, Call(search, query="sand")]) as model:
        run = await (await quick_engine(flow, model=model, deps=[])).start(flow, "hi", caller=ANA)
    assert (run.status, run.reply) == ("needs_input", "You called finish and search. What next?")

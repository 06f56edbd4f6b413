import json

import pytest

from phasegate import Call
from tests.support.flows import ANA, journal, library
from tests.support.openai import FakeOpenAI


def actions(*calls):
    return json.dumps({"actions": [{"tool": call.tool, "arguments": call.arguments} for call in calls]})


SEARCH, DONE = Call("search", query="sand"), Call("finish", answer="Read Dune.")


@pytest.fixture
def ask(quick_engine):
    async def ask(*steps, **options):
        with FakeOpenAI(*steps) as ask.server:
            ask.engine = await quick_engine(library(mode="schema", **options), model=ask.server.model(), deps=[])
            return await ask.engine.start("library", "Find me a book", caller=ANA)

    return ask


def offered(request):
    options = request["response_format"]["json_schema"]["schema"]["properties"]["actions"]["items"]["anyOf"]
    return [option["properties"]["tool"]["enum"][0] for option in options]


async def test_the_schema_is_a_union_of_this_phases_actions_and_each_phase_has_its_own_mode(ask):
    run = await ask(actions(SEARCH), actions(DONE), Call("publish"), second_phase=True)
    first, second, third = ask.server.requests
    assert (offered(first), "tools" in first) == (["search", "finish", "say_to_user"], False)
    assert "A book on sand" in second["messages"][-1]["content"]
    assert ("response_format" in third, run.status) == (False, "completed")


async def test_the_gate_and_the_loop_guard_are_the_same(ask):
    run = await ask(actions(Call("publish")), *[actions(SEARCH)] * 4, second_phase=True)
    assert ((await journal(ask.engine, run, "call"))[0].data["outcome"], run.limit) == ("refused", "loop")


async def test_a_reply_is_an_action_only_where_the_phase_talks(ask):
    say = actions(Call("say_to_user", text="Which kind?"))
    assert (await ask(say)).reply == "Which kind?"
    assert (await ask(say, say, say, talks=False)).limit == "tries"
    assert offered(ask.server.requests[0]) == ["search", "finish"]


@pytest.mark.parametrize(
    "text",
    [
        f"Sure!\n```json\n{actions(DONE)}\n```",
        '{"tool": "finish", "arguments": {"answer": "Read Dune."}}',
        '{"actions": [{"name": "finish", "arguments": "{\\"answer\\": \\"Read Dune.\\"}"}]}',
    ],
)
async def test_a_server_that_enforces_no_schema_is_understood(ask, text):
    assert (await ask(text)).reply == "Read Dune."


@pytest.mark.parametrize("text", ['{"actions": [{"tool": "fin', '{"actions": []}', '{"actions": [3]}', '{"x": 1}'])
async def test_broken_json_is_a_failed_try_and_is_never_shown(ask, text):
    assert (await ask(text, actions(DONE))).reply == "Read Dune."

"""A model that is given by name skips LangChain's messages. Nobody must be able to tell."""

import json
import re

import pytest

from phasegate import Call, File
from phasegate.nodes.chat import direct
from tests.support.flows import ANA, journal
from tests.support.gym import book, timetable
from tests.support.providers import DeepSeek, GeminiCompatible, Mistral, OpenRouterCompatible, VLLm
from tests.support.providers.completions import Completions
from tests.support.providers.server import KEY, Fails, Says, Wire

LOOK = Call(timetable, day="Montag ü")


class Plain(Completions):
    name = "gpt-4o"


class Reasoner(Completions):
    name = "o3-mini"


def answer(*calls, finish="stop", **message):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": None, **message}}
    choice["message"] |= {"tool_calls": calls} if calls else {}
    usage = {"prompt_tokens": 9, "completion_tokens": 5, "total_tokens": 14}
    return {
        "id": "a",
        "model": "m",
        "choices": [choice],
        "usage": usage | {"prompt_tokens_details": {"cached_tokens": 4}},
    }


def call(arguments, id="theirs", **more):
    return {"id": id, "function": {"name": "timetable", "arguments": arguments}, **more}


@pytest.fixture
def both(serve, desk, monkeypatch):
    """Plays a script through each path, and gives the two records of what was sent and what came of it."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "never-to-be-sent")
    posts, post = [], direct.post
    monkeypatch.setattr(direct, "post", lambda *given: posts.append(1) or post(*given))

    async def play(kind, steps, options):
        fake = serve(kind, *steps, *["Anything else?"] * 6)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{fake.url}/v1")
        engine = await desk(kind.name, **options)
        run = await engine.start("gym", "What is on?", caller=ANA)
        if run.status == "needs_input":
            run = await engine.send(run.id, "And this?", files=[File(b"Tennis", "text/plain")], caller=ANA)
        told = ("kind", "text", "calls", "fault", "tokens", "token_details", "model", "arguments", "outcome", "status")
        events = [[(vars(each) | each.data).get(name) for name in told] for each in await journal(engine, run)]
        sent = json.dumps([fake.requests, fake.broken, [each["authorization"] for each in fake.headers]])
        for number, signature in enumerate(fake.signatures):
            sent = re.sub(re.escape(signature), f"signature {number}", sent)
        return json.loads(sent), events, run.reply, run.usage

    async def compare(kind, *steps, **options):
        directly = await play(kind, steps, options)
        assert posts
        monkeypatch.setattr(direct, "is_possible", lambda exchange: False)
        return directly, await play(kind, steps, options)

    return compare


@pytest.mark.parametrize("kind", [Plain, Reasoner, GeminiCompatible, DeepSeek, Mistral, OpenRouterCompatible, VLLm])
async def test_each_server_is_sent_the_same_requests_and_its_answers_are_read_alike(both, kind):
    def says(*given, **more):
        return lambda body: Says(*given, **more)  # a fake may change the one that it is given

    cut_off = says(calls=[Call(book, minutes=12000)], ends="length")
    directly, by_langchain = await both(
        kind, says("Look.", [LOOK, LOOK]), Fails(503), cut_off, "Yoga.", says(ends="filter")
    )
    assert directly == by_langchain


async def test_schema_mode_is_the_same(both):
    directly, by_langchain = await both(Plain, '{"actions": [{"tool": "timetable", "arguments": {}}]}', mode="schema")
    assert directly == by_langchain


THINKING = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": "Look."}]
ODD = {
    "JSON as plain text": Wire(answer(content="Yoga."), headers={"Content-Type": "text/plain"}),
    "a web page": Wire(b"<html>Sign in</html>", headers={"Content-Type": "text/html"}),
    "an error inside a 200": Wire({"error": {"message": "Overloaded", "code": 503}}),
    "no choices": Wire({"choices": []}),
    "a refusal": Wire(answer(refusal="<think>Hm.</think>I cannot.")),
    "a signed call with no type": Wire(answer(call("{}", extra_content={"google": {"thought_signature": "s"}}))),
    "empty reasoning": Wire(answer(call("{}"), reasoning_content="")),
    "reasoning in blocks": Wire(answer(call("{}"), content=THINKING)),
    "odd arguments": Wire(answer(call("{", "a"), call("[]", "b"), call(None, "c"), call('{"day": "a\nb"}', "d"))),
    "arguments as an object": Wire(answer(call({"day": "Friday"}))),
    "too long, in OpenAI's words": Fails(400, "Input tokens exceed the configured limit of 272000 tokens."),
    "too long, in LiteLLM's": Fails(400, "litellm.ContextWindowExceededError"),
    "a wrong key": Fails(401),
}


@pytest.mark.parametrize("name", ODD)
async def test_an_odd_answer_is_read_alike(both, name):
    directly, by_langchain = await both(Plain, ODD[name])
    assert directly == by_langchain

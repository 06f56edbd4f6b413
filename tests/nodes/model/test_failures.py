"""Each failure is passing, a setup mistake, a refused message or an unusable answer."""

import asyncio

import pytest

from phasegate import Call, Limits
from phasegate.testing import ScriptedModel, replay
from tests.support.flows import ANA
from tests.support.gym import book, gym, timetable
from tests.support.providers import Anthropic, Bedrock, Gemini, Mistral, OpenAIChat, OpenAIResponses, OpenRouter
from tests.support.providers.server import Fails, Says, Wire, sse

RULES = {"fallback": lambda ctx: "By the rules."}
FILTER = Fails(400, "The prompt triggered Azure OpenAI's content management policy.", "content_filter")
BUSY = {"code": "server_error", "message": "The server had an error."}


def refusing(word, otherwise="Fine."):
    return lambda body: FILTER if word in str(body) else otherwise


@pytest.mark.parametrize(
    ("kind", "failure", "stream"),
    [
        (OpenAIChat, Wire({"error": {"code": 502, "message": "Provider returned error"}}), False),
        (OpenAIChat, sse([{"error": BUSY}]), True),
        (OpenAIResponses, Wire({"id": "r", "status": "failed", "output": [], "error": BUSY}), False),
        (OpenAIResponses, sse([{"type": "error", **BUSY}], named=True), True),
        (OpenRouter, Wire({"error": {"code": 502, "message": "Provider returned error"}}), False),
        (Anthropic, sse([{"type": "error", "error": {"type": "overloaded_error"}}], named=True), True),
        (Gemini, Fails(429, "You exceeded your current quota, please check your plan and billing details."), False),
        (Bedrock, Fails(429, "Too many tokens, please wait before trying again."), False),
    ],
)
async def test_a_passing_failure_is_retried_however_it_is_dressed(serve, desk, kind, failure, stream):
    fake = serve(kind, failure, failure, "Hello.")
    run = await (await desk(fake.model(), gym(tries=1), stream=stream)).start("gym", "Hi", caller=ANA)
    assert (run.reply, run.error) == ("Hello.", None)


@pytest.mark.parametrize(
    ("kind", "options", "failure", "remedy"),
    [
        (OpenAIChat, {}, Fails(429, "You exceeded your current quota.", "insufficient_quota"), "no credit"),
        (Anthropic, {}, Fails(400, "Your credit balance is too low to access the API."), "no credit"),
        (OpenRouter, {}, Fails(402, "Payment required."), "no credit"),
        (Anthropic, {"api_key": ""}, "Never asked.", "ANTHROPIC_API_KEY"),
        (Mistral, {"api_key": ""}, "Never asked.", "Check its key"),
        (OpenAIChat, {}, Fails(400, "'temperature' does not support 0 with this model."), "`model.temperature`"),
        (OpenAIResponses, {"use_responses_api": False}, "Never asked.", "`model.api`"),
        (OpenAIChat, {}, Fails(400, "gemma3 does not support tools"), "`model.mode`"),
    ],
)
async def test_a_setup_mistake_names_its_remedy_and_no_backup_hides_it(serve, desk, kind, options, failure, remedy):
    models = [serve(kind, failure).model(**options), ScriptedModel("From the backup.")]
    run = await (await desk(models, gym(**RULES))).start("gym", "Hi", caller=ANA)
    assert (run.status, run.usage.model_calls) == ("error", 1)
    assert remedy in run.error


@pytest.mark.parametrize(
    ("kind", "refusal"),
    [
        (OpenAIChat, FILTER),
        (Anthropic, Says("Here is how to", ends="filter")),
        (Gemini, Wire({"promptFeedback": {"blockReason": "SAFETY"}})),
        (OpenRouter, Fails(403, "This model requires moderation. Your input was flagged for violence.")),
    ],
)
async def test_a_refused_message_is_answered_honestly_and_left_out_afterwards(serve, desk, kind, refusal):
    fake = serve(kind, "Hello.", refusal, "There is yoga.")
    engine = await desk(fake.model(), gym(**RULES))
    run = await engine.start("gym", "I am Ana.", caller=ANA)
    run = await engine.send(run.id, "Leg day will kill me.", caller=ANA)
    assert (run.status, "the model refused the message" in run.reply) == ("needs_input", True)
    assert (await engine.send(run.id, "What is on?", caller=ANA)).reply == "There is yoga."
    assert ("I am Ana." in fake.last, "kill" in fake.last) == (True, False)
    await replay(gym(**RULES), await engine.journal(run))


@pytest.mark.parametrize(("options", "shown"), [({}, True), ({"reply": lambda ctx, text: text}, False)])
async def test_the_models_own_refusal_is_shown_unless_the_phase_screens_its_replies(serve, desk, options, shown):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "refusal": "I won't do that."}}
    fake = serve(OpenAIChat, Wire({"choices": [choice]}))
    run = await (await desk(fake.model(), gym(**options))).start("gym", "Hi", caller=ANA)
    assert (run.status, run.reply == "I won't do that.", len(fake.requests)) == ("needs_input", shown, 1)


async def test_a_refusal_of_something_older_does_not_end_the_conversation(serve, desk):
    fake = serve(OpenAIChat, "Noted.", *[refusing("kill")] * 4)
    engine = await desk(fake.model())
    run = await engine.start("gym", "Leg day will kill me.", caller=ANA)
    replies = [(await engine.send(run.id, text, caller=ANA)).reply for text in ("Hi", "Hello?", "Thanks")]
    assert ("refused" in replies[0], replies[1:], "Hello?" in fake.last) == (True, ["Fine.", "Fine."], True)


async def test_two_refused_messages_in_a_row_cost_the_conversation_nothing_else(serve, desk):
    fake = serve(OpenAIChat, *[refusing("kill")] * 5)
    engine = await desk(fake.model())
    run = await engine.start("gym", "I am Ana.", caller=ANA)
    for text in ("kill", "kill again", "Sorry"):
        run = await engine.send(run.id, text, caller=ANA)
    assert (run.reply, "I am Ana." in fake.last) == ("Fine.", True)


async def test_a_refused_tool_result_is_left_out_too(serve, desk):
    fake = serve(OpenAIChat, Call(timetable, day="doomsday"), *[refusing("doomsday")] * 2)
    engine = await desk(fake.model())
    run = await engine.start("gym", "Hi", caller=ANA)
    assert (await engine.send(run.id, "Hello?", caller=ANA)).reply == "Fine."


async def test_a_phase_that_does_not_talk_stops_or_falls_back_after_a_refusal(serve, desk):
    model = serve(OpenAIChat, FILTER, FILTER).model()
    run = await (await desk(model, gym(talks=False))).start("gym", "Hi", caller=ANA)
    assert (run.status, run.limit) == ("limit_reached", "refused")
    flow = gym(talks=False, fallback=lambda ctx: Call(book, minutes=30))
    run = await (await desk(model, flow)).start("gym", "Hi", caller=ANA)
    assert (run.status, "refused the message" in run.notes[0]) == ("completed", True)


@pytest.mark.parametrize("kind", [OpenAIChat, OpenAIResponses, Gemini, Bedrock])
async def test_a_filtered_answer_spends_a_try_and_its_calls_never_run(serve, desk, kind):
    fake = serve(kind, *[Says("You can", [Call(book, minutes=60)], ends="filter")] * 2)
    run = await (await desk(fake.model(), gym(tries=2))).start("gym", "Hi", caller=ANA)
    assert (run.limit, run.state["minutes"], "You can" in run.reply) == ("tries", None, False)


async def test_broken_arguments_are_not_completed_when_the_model_streams_for_its_own_reasons(serve, desk):
    call = {"index": 0, "id": "a", "function": {"name": "book", "arguments": '{"minutes": 12'}}
    choice = {"index": 0, "delta": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"}
    fake = serve(OpenAIChat, sse([{"choices": [choice]}]), "How long for?")
    run = await (await desk(fake.model(streaming=True))).start("gym", "Hi", caller=ANA)
    assert (run.reply, run.state["minutes"]) == ("How long for?", None)


async def test_a_model_that_hangs_leaves_time_for_its_backup(desk):
    models = [ScriptedModel(lambda request: asyncio.sleep(60)), ScriptedModel("From the backup.")]
    run = await (await desk(models, gym(limits=Limits(seconds=1.5)))).start("gym", "Hi", caller=ANA)
    assert run.reply == "From the backup."

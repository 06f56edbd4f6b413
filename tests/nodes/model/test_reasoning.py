"""Reasoning and unparsed calls reach no customer, whole or streamed, and spoil no `ctx.ask`."""

import random
from datetime import date
from decimal import Decimal
from typing import TypedDict

import pytest
from langgraph.graph import START, StateGraph
from pydantic import BaseModel, ConfigDict, RootModel

from phasegate import Call, Limits, ToolError
from phasegate.nodes.chat.holdback import Holdback
from phasegate.nodes.chat.reasoning import answer_in
from phasegate.testing import ScriptedModel
from tests.support.flows import ANA
from tests.support.gym import errand, gym, timetable
from tests.support.providers import OpenAIChat
from tests.support.providers.server import Says

MARKED = [
    "<think>secret {x}</think>\n\n%s",
    "  <THINKING>secret</THINKING>%s",
    "<thought>secret</thought><thought>secret <think> again</thought> %s",
    "[THINK]secret[/THINK]%s",
    "◁think▷secret◁/think▷%s",
    "<|channel|>analysis<|message|>secret<|end|><|start|>assistant<|channel|>final<|message|>%s<|return|>",
    "Here is my thought process: secret. Here is my response: %s",
    "%s <reasoning>secret</reasoning>",
    "%s\n<think>secret, and cut off",
]


class Screen:
    """What a follower shows, and all that it ever has."""

    def __init__(self):
        self.now = self.ever = ""

    async def add(self, text):
        self.now, self.ever = self.now + text, self.ever + text

    async def discard(self):
        self.now = ""


async def streamed(text, seed):
    stream, dice = Holdback(screen := Screen()), random.Random(seed)
    while text:
        size = dice.randint(1, 1 + seed)
        await stream.add(text[:size])
        text = text[size:]
    return screen


@pytest.mark.parametrize("marked", MARKED)
async def test_reasoning_is_held_back_wherever_the_chunks_are_cut(marked):
    reply = "Yoga is at 9 [room <2>]: bring a mat."
    assert answer_in(marked % reply) == reply
    for seed in range(20):
        assert (await streamed(marked % reply, seed)).ever == reply


@pytest.mark.parametrize(
    "text",
    ['<tool_call>{"name": "book"}', '```json\n{"name": "book"}', '{"name": "book"}', 'Sure. [TOOL_CALLS]book{"a": 1}'],
)
async def test_a_call_written_as_text_is_never_streamed(text):
    for seed in range(20):
        screen = await streamed(text, seed)
        assert (screen.now, "book" in screen.ever) == ("", False)


async def test_reasoning_with_only_a_closing_tag_is_discarded_when_the_tag_comes():
    assert (await streamed("secret</think>Hello.", 2)).now == "Hello."


class Slot(BaseModel):
    model_config = ConfigDict(strict=True, val_json_bytes="base64")
    day: date
    hours: tuple[int, int]
    fee: Decimal
    badge: bytes = b"\xff"
    note: str = ""


SLOT = '{"day": "2027-01-04", "hours": [9, 10], "fee": "4.50", "badge": "AP8=", "note": "He typed </think>"}'


@pytest.mark.parametrize("marked", ["%s", MARKED[0], "secret {x}</think>%s"])
async def test_ask_reads_a_strict_binary_model_past_any_reasoning(desk, marked):
    async def work(ctx):
        slot = await ctx.ask(Slot, "When?")
        return slot.day.year, slot.hours, slot.fee * 2, slot.badge, slot.note

    run = await (await desk(ScriptedModel(marked % SLOT), errand(work))).start("gym", caller=ANA)
    assert run.reply == str((2027, (9, 10), Decimal("9.00"), b"\x00\xff", "He typed </think>"))


@pytest.mark.parametrize("answer", ['{"value": [1, 2]}', "[1, 2]"])
async def test_ask_takes_a_model_that_is_not_an_object(desk, answer):
    async def work(ctx):
        return (await ctx.ask(RootModel[list[int]], "Which courts?")).root

    assert (await (await desk(ScriptedModel(answer), errand(work))).start("gym", caller=ANA)).reply == "[1, 2]"


async def test_a_summary_holds_no_reasoning(desk):
    model = ScriptedModel(*[lambda request: "<think>secret</think>Noted." + " And so on." * 20] * 9)
    engine = await desk(model, gym(limits=Limits(context_tokens=200)))
    run = await engine.start("gym", "Hi", caller=ANA)
    for _ in range(3):
        await engine.send(run.id, "More", caller=ANA)
    assert ("A summary of" in model.requests[-1].text, "secret" in model.requests[-1].text) == (True, False)


async def test_text_that_turns_out_unusable_or_is_retried_is_discarded_and_still_counted(serve, desk):
    fake = serve(OpenAIChat, Says("Half of", ends="dropped"), Says("Too long", ends="length"), "Whole.")
    engine, seen = await desk(fake.model(), stream=True), []
    with engine.watch(seen.append, deltas=True):
        await engine.start("gym", "Hi", caller=ANA)
    shown = "".join(event.data.get("text", "|") for event in seen if event.kind in ("delta", "discard"))
    assert shown == "Half of|Too long|Whole."
    assert [min(event.data["tokens"]) > 0 for event in seen if event.kind == "model"] == [True] * 3


def withhold(ctx, text):
    if "Psst" in text:
        raise ToolError("Say less.")
    return text


class Form(BaseModel):
    word: str


async def asks(ctx):
    return bool(await ctx.ask(Form, "A word?"))


@pytest.mark.parametrize(
    ("flow", "steps", "is_streamed"),
    [
        (gym(), ["Psst, hello."], True),
        (gym(reply=withhold), ["Psst, a secret.", "Hello."], False),
        (gym(talks=False, tries=1), [Says("Psst", [Call(timetable)]), "Psst"], False),
        (gym(mode="schema"), ['{"actions": [{"tool": "say_to_user", "arguments": {"text": "Psst"}}]}'], False),
        (errand(asks), ['{"word": "Psst"}'], False),
    ],
    ids=["open", "screened", "silent", "schema", "ask"],
)
async def test_only_an_open_reply_reaches_followers_or_the_hosts_own_stream(serve, desk, flow, steps, is_streamed):
    class Outer(TypedDict):
        text: str

    async def node(state):
        with engine.watch(seen.append, deltas=True):
            assert (await engine.start("gym", state["text"], caller=ANA)).error is None

    engine, seen = await desk(serve(OpenAIChat, *steps).model(), flow, stream=True), []
    graph = StateGraph(Outer).add_node("desk", node).add_edge(START, "desk").compile()
    stream = graph.astream({"text": "Hi"}, stream_mode="messages", subgraphs=True)
    tokens = "".join([message.text async for _, (message, _) in stream])
    assert ("Psst" in tokens, any(event.kind == "delta" for event in seen)) == (is_streamed, is_streamed)

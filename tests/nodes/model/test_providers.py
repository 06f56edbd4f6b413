"""Each provider's real LangChain client, against a loopback server that enforces that provider's rules."""

import asyncio
import base64

import pytest

from phasegate import Call, File, Limits
from phasegate.testing import Harness
from tests.support.flows import ANA, journal
from tests.support.gym import book, gym, timetable
from tests.support.providers import EVERY, Anthropic, DeepSeek, Ollama, VLLm
from tests.support.providers.server import KEY, THOUGHT, Fails, Says

every = pytest.mark.parametrize("kind", EVERY, ids=lambda kind: kind.__name__)
LOOK = Call(timetable, day="Monday")


@every
@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
async def test_a_conversation_keeps_the_providers_rules_and_its_reasoning_stays_private(serve, desk, kind, stream):
    fake = serve(kind, Says("Towels are free.", [LOOK, Call(timetable, day="Friday")]), LOOK, "", "There is yoga.")
    engine, seen = await desk(fake.model(), gym(limits=Limits(output_tokens=500)), stream=stream), []
    with engine.watch(seen.append, deltas=True):
        run = await engine.start("gym", "What is on?", caller=ANA)

    assert (run.reply, run.error, fake.broken) == ("There is yoga.", None, [])
    assert (run.usage.model_calls, run.usage.input_tokens, run.usage.output_tokens) == (4, 400, 120)
    assert {fake.limit(body) for body in fake.requests} == {500}
    assert all(said in fake.last for said in ("Towels are free.", "Yoga, Friday"))
    assert all(signature in fake.last for signature in fake.signatures[: 2 * fake.signs])
    assert THOUGHT not in repr(seen)
    shown = "".join(event.data.get("text", "|") for event in seen if event.kind in ("delta", "discard"))
    assert shown == ("Towels are free.|There is yoga." if stream else "")

    fake.steps += [Call(book, minutes=60)]
    assert (await engine.send(run.id, "Book an hour.", caller=ANA)).reply == "Booked."


@every
async def test_a_call_that_was_cut_off_never_runs_and_half_an_answer_is_never_shown(serve, desk, kind):
    call, half = Call(book, minutes=12000), "You can book up to"
    fake = serve(kind, Says(calls=[call], ends="length"), Says(half, [call], ends="dropped"), Says(half, ends="length"))
    fake.steps += ["How long for?"]
    run = await (await desk(fake.model(), stream=True)).start("gym", "Book a court.", caller=ANA)
    assert (run.reply, run.state["minutes"], fake.broken) == ("How long for?", None, [])


@every
async def test_an_outage_is_retried_by_the_engine_alone_and_a_wrong_key_is_an_error(serve, desk, kind):
    fake = serve(kind, Fails(429), Fails(503), Fails(503), Fails(401, f"Bad key: {KEY}" * (kind is not Ollama)))
    engine = await desk(fake.model(), gym(fallback=lambda ctx: "By the rules."))
    run = await engine.start("gym", "What is on?", caller=ANA)
    assert (run.reply, run.usage.model_calls, len(fake.requests)) == ("By the rules.", 3, 3)

    run = await engine.send(run.id, "And tomorrow?", caller=ANA)
    assert (run.status, "Check its key" in run.error, len(fake.requests)) == ("error", True, 4)
    assert KEY not in repr(await journal(engine, run))


@every
async def test_a_backup_takes_over_halfway_and_neither_model_gets_the_others_reasoning(serve, desk, kind):
    first = serve(DeepSeek if kind is Anthropic else Anthropic, LOOK, *[Fails(503)] * 3, "Back again.")
    backup = serve(kind, Call(timetable), "There is yoga.")
    engine = await desk([first.model(), backup.model()])
    run = await engine.start("gym", "What is on?", caller=ANA)
    assert (run.reply, backup.broken, len(first.requests)) == ("There is yoga.", [], 4)
    assert ("Yoga, Monday" in backup.last, first.signatures[0] in backup.last) == (True, False)

    assert (await engine.send(run.id, "Thanks.", caller=ANA)).reply == "Back again."
    assert [each in first.last for each in [first.signatures[0], *backup.signatures]][1:].count(True) == 0
    assert first.signatures[0] in first.last


@every
async def test_schema_mode_works_and_files_are_sent_or_refused(serve, desk, kind):
    fake = serve(kind, '{"actions": [{"tool": "timetable", "arguments": {}}]}', "Yoga.", "A racket.", "A pass.")
    engine = await desk(fake.model(), mode="schema")
    run = await engine.start("gym", "What is on?", caller=ANA)
    assert (run.reply, "Yoga, today" in fake.last, fake.broken) == ("Yoga.", True, [])

    for data, media_type, cannot in (
        (b"\x89PNG 12", "image/png", [DeepSeek]),
        (b"%PDF-1.4 ", "application/pdf", [DeepSeek, Ollama, VLLm]),
    ):
        run = await engine.send(run.id, "See this.", files=[File(data, media_type, "my.scan")], caller=ANA)
        if kind in cannot:
            assert "could not read an attached file" in run.reply
        else:
            assert (run.reply[:2], base64.b64encode(data).decode() in fake.last) == ("A ", True)
    fake.steps[:] = ["Goodbye."]
    assert (await engine.send(run.id, "Never mind.", caller=ANA)).reply == "Goodbye."


@every
def test_one_model_object_works_on_one_event_loop_after_another(serve, kind):
    fake = serve(kind, "One.", "Two.")
    model = fake.model()

    async def job():
        async with Harness(gym(), model=model) as engine:
            run = await engine.start("gym", "Hello", caller=ANA)
        return run.reply, run.usage.model_calls

    assert [asyncio.run(job()) for _ in range(2)] == [("One.", 1), ("Two.", 1)]

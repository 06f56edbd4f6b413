from phasegate import File, Limits
from phasegate.testing import ScriptedModel
from tests.support.flows import ANA
from tests.support.gym import gym
from tests.support.providers import OpenAIChat
from tests.support.providers.server import Fails


def photo(number, size=10):
    return File(bytes([number]) * size, "image/png", f"{number}.png")


def images(request):
    return [block for message in request.messages for block in message.content_blocks if block["type"] == "image"]


async def test_only_the_latest_files_are_sent_again_and_the_rest_are_named(desk):
    engine = await desk(model := ScriptedModel("One.", "Two.", "Three."))
    run = await engine.start("gym", "", files=[photo(number) for number in range(8)], caller=ANA)
    await engine.send(run.id, "And these", files=[photo(8), photo(7)], caller=ANA)
    await engine.send(run.id, "Well?", caller=ANA)
    assert [len(images(request)) for request in model.requests] == [8, 5, 5]
    assert "'0.png' (image/png). It is no longer shown." in model.requests[-1].text


async def test_a_photo_counts_as_a_photo_and_not_as_megabytes_of_text(desk):
    engine = await desk(model := ScriptedModel("A racket."), gym(limits=Limits(tokens=10_000)))
    run = await engine.start("gym", "See this", files=[photo(1, 3_000_000)], caller=ANA)
    assert (run.reply, len(model.requests), 1_000 < run.usage.input_tokens < 3_000) == ("A racket.", 1, True)


async def test_a_text_file_is_sent_as_text_whatever_its_bytes(desk):
    engine = await desk(model := ScriptedModel("Read."))
    await engine.start("gym", "See this", files=[File(b"squats,12\xff", "text/csv")], caller=ANA)
    assert "squats,12" in model.requests[0].messages[-1].content


async def test_a_file_that_is_too_much_for_the_model_is_refused_and_the_conversation_goes_on(serve, desk):
    fake = serve(OpenAIChat, Fails(413), Fails(413), "Hello.")
    engine = await desk(fake.model())
    run = await engine.start("gym", "See this", files=[photo(1)], caller=ANA)
    assert "could not read an attached file" in run.reply
    assert ((await engine.send(run.id, "Hi", caller=ANA)).reply, "image_url" in fake.last) == ("Hello.", False)

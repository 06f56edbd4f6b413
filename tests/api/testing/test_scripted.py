import pytest

from phasegate import Call, Status
from phasegate.testing import Harness, ScriptedModel
from tests.support.flows import ANA, finish, library, search

FLOW = library()


async def ask(model):
    with model:
        async with Harness(FLOW, model=model, deps=[]) as engine:
            return await engine.start(FLOW, "Tea?", caller=ANA)


async def test_it_answers_in_order_and_keeps_what_it_was_sent():
    model = ScriptedModel(
        [Call(search, query="tea"), Call(search, query="pots")],
        lambda request: Call(finish, answer=request.messages[-1].text),
    )
    run = await ask(model)
    assert (run.status, run.reply) == (Status.COMPLETED, '["A book on pots"]')
    assert model.requests[0].tools == ["search", "finish"]
    assert "Tea?" in model.requests[0].text


async def test_an_exception_is_raised_as_the_models_own():
    run = await ask(ScriptedModel(RuntimeError("no key")))
    assert run.status is Status.ERROR
    assert "no key" in run.error


def disappointed(request):
    raise AssertionError("not what I expected")


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([Call(search, query="tea")], r"no step 2\. It was shown the tools \['search', 'finish'\]"),
        (["Which?", "Unused"], "never asked for: .'Unused'"),
        ([disappointed], "not what I expected"),
    ],
)
async def test_a_script_that_does_not_fit_fails_the_test(steps, words):
    with pytest.raises(AssertionError, match=words):
        await ask(ScriptedModel(*steps))

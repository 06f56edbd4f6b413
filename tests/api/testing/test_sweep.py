import asyncio
from datetime import timedelta
from typing import Literal

import pytest
from pydantic import BaseModel

from phasegate import Call, Context, Receipt, Status, Workflow
from phasegate.errors import InvalidInput
from phasegate.testing import Harness, ScriptedModel, crash_sweep
from tests.support.flows import ANA, BOSS, Bank, finish, library, payouts, search


class Letter(BaseModel):
    text: str = "hello"
    number: int = 0


def post(*, drafting=None, **effect):
    """draft -> send. Its deps are the list of what was posted, and its effect ignores the operation's id."""
    flow = Workflow("post", Context[Letter, list])

    @flow.code(passes="send")
    def draft(ctx) -> Literal["send"]:
        if drafting:
            drafting(ctx)
        return "send"

    @flow.effect(of="text", guards=["draft"], then="done", declined="done", **effect)
    def send(ctx, text: str, operation_id: str) -> Receipt:
        ctx.deps.append(text)
        return Receipt("posted")

    flow.end("done", Status.COMPLETED, reply="Sent.")
    return flow


def posting(flow, **options):
    async def scenario():
        posted = []
        async with Harness(flow, deps=posted, **options) as engine:
            await engine.start(flow, caller=ANA)
        return posted

    return scenario


async def test_a_safe_payout_survives_every_cut():
    flow = payouts()

    async def scenario():
        bank = Bank()
        async with Harness(flow, deps=bank) as engine:
            run = await engine.start(flow, "300", caller=ANA)
            run = await engine.send(run.id, "yes", caller=ANA)
            run = await engine.decide(run.approval.id, approve=True, caller=BOSS)
        assert (run.status, bank.booked) == (Status.COMPLETED, 300)
        return bank.paid

    sweep = await crash_sweep(scenario)
    assert sweep.unknown == []
    for point in (
        "the commit of the run's start",
        "the commit of an input",
        "the commit that marks the write of 'pay' as sent",
        "the call of 'pay'",
        "the `record` of 'pay'",
        "the commit that stops in 'done' as completed",
    ):
        assert {f"before {point}", f"after {point}"} <= set(sweep.cuts)


async def test_an_effect_that_ignores_its_id_is_caught_at_the_cut_that_shows_it():
    scenario = posting(post(idempotent_for=timedelta(hours=1)))
    with pytest.raises(
        AssertionError, match=r"Cut 10 of 14, after the call of 'send': a write happened twice: 'hello'"
    ):
        await crash_sweep(scenario)
    with pytest.raises(AssertionError, match="Cut 10 of 14"):
        await crash_sweep(scenario, only=10)
    assert (await crash_sweep(scenario, only=1)).cuts == ["before the commit of the run's start"]


async def test_a_write_from_a_code_phase_is_caught():
    with pytest.raises(
        AssertionError, match="before the commit that moves from 'draft' to 'send': a write happened tw"
    ):
        await crash_sweep(posting(post(drafting=lambda ctx: ctx.deps.append("a copy"))))


async def test_an_outcome_that_a_crash_changes_is_caught():
    async def scenario():
        numbers = iter(range(1, 9))
        flow = post(drafting=lambda ctx: setattr(ctx.state, "number", next(numbers)))
        return await posting(flow)()

    with pytest.raises(AssertionError, match=r"the run's state\.number is 2, not 1"):
        await crash_sweep(scenario)


async def test_an_honest_unknown_outcome_passes_and_is_listed_on_postgres(postgres_url):
    sweep = await crash_sweep(posting(post(), postgres=postgres_url))
    assert len(sweep.cuts) == 14
    assert sweep.unknown == [
        "after the commit that marks the write of 'send' as sent",
        "before the call of 'send'",
        "after the call of 'send'",
        "before the commit that moves from 'send' to 'done'",
    ]


async def test_a_strict_script_repeats_its_answer_to_a_repeated_step():
    flow, repeats = library(), []

    async def scenario():
        searches = []
        with ScriptedModel(Call(search, query="tea"), "Which one?", Call(finish, answer="Green.")) as model:
            async with Harness(flow, model=model, deps=searches) as engine:
                run = await engine.start(flow, "Tea?", caller=ANA)
                run = await engine.send(run.id, "Any", caller=ANA)
        assert run.reply == "Green."
        repeats.append(len(searches))
        return []

    await crash_sweep(scenario)
    assert sorted(repeats)[-2:] == [1, 2]  # only the cut before its own commit repeats the search


async def test_a_crash_takes_every_run_of_the_process_with_it():
    flow = post(lookup=lambda ctx, text, _: Receipt("posted") if text in ctx.deps else None)

    async def scenario():
        posted = []
        async with Harness(flow, deps=posted) as engine:
            await asyncio.gather(*(engine.start(flow, state={"text": text}, caller=ANA) for text in "ab"))
        return posted

    assert len((await crash_sweep(scenario, only=18)).cuts) == 1


async def test_a_failed_assertion_names_its_cut():
    flow = post()

    async def scenario():
        async with Harness(flow, deps=[]) as engine:
            assert (await engine.start(flow, caller=ANA)).status is Status.COMPLETED
        return []

    with pytest.raises(AssertionError, match=r"Cut 8 of 14, after the commit that marks .* the scenario failed"):
        await crash_sweep(scenario)


async def test_a_scenario_that_could_prove_nothing_is_refused():
    flow, shared = post(), []

    async def forgetful():
        await posting(flow)()

    async def idle():
        return []

    async def stale():
        async with Harness(flow, deps=shared) as engine:
            await engine.start(flow, caller=ANA)
        return shared

    for scenario, words in ((forgetful, "must return a list"), (idle, "moved no run"), (stale, "fakes inside it")):
        with pytest.raises(InvalidInput, match=words):
            await crash_sweep(scenario)

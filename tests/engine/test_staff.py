from typing import Literal

import pytest
from pydantic import BaseModel

from phasegate import Caller, Context, Receipt, Status, Workflow
from phasegate.errors import Conflict, NotAllowed
from tests.support.workers import sql

ana, kim = Caller("ana"), Caller.operator("kim")


class Ticket(BaseModel):
    plan: str = "basic"


def helpdesk(reopen=None):
    flow = Workflow("helpdesk", Context[Ticket, None])

    @flow.code
    def triage(ctx) -> Literal["person", "confirm"]:
        return "confirm" if "upgrade" in ctx.message else "person"

    flow.confirm("confirm", of="plan", ask="Upgrade?", yes="done", no="done", other="done")
    flow.end("person", Status.HANDED_OFF, reply="A person will answer.", reopen=reopen)
    flow.end("done", Status.COMPLETED)
    return flow


async def test_staff_see_a_hand_off_talk_to_the_caller_and_close_it(open_engine):
    notices = []
    engine = await open_engine(helpdesk(), notify=notices.append)
    run = await engine.start("helpdesk", "Help", caller=ana)
    assert [each.id for each in await engine.list(caller=kim, flagged=True)] == [run.id]
    run = await engine.answer(run.id, "Which router is it?", caller=kim)
    assert (run.status, run.reply, run.staff) == ("handed_off", "Which router is it?", "kim")
    run = await engine.send(run.id, "The white one", caller=ana)
    assert (run.reply, notices[-1].alerts, len(notices)) == ("", ["The caller has written to kim."], 2)
    run = await engine.answer(run.id, "A new one is on its way.", close=True, caller=kim)
    assert (run.flagged_at, await engine.list(caller=kim, flagged=True)) == (None, [])
    said = [each.data.get("by") async for each in engine.events(run.id, caller=ana) if each.kind == "reply"]
    assert said == [None, "kim", "kim"]
    for refused in (engine.send(run.id, "Thanks", caller=ana), engine.answer(run.id, close=True, caller=kim)):
        with pytest.raises(Conflict):
            await refused


async def test_a_hand_off_stays_open_if_the_caller_moves_on_and_a_yes_to_staff_passes_no_guard(quick_engine):
    engine = await quick_engine(helpdesk(reopen="triage"))
    run = await engine.send((await engine.start("helpdesk", "Help", caller=ana)).id, "upgrade", caller=ana)
    assert (run.phase, run.flagged_at is not None) == ("confirm", True)
    assert (await engine.answer(run.id, "Still stuck?", caller=kim)).reply == "Still stuck?\n\nUpgrade?"


async def test_only_an_operator_may_answer(quick_engine):
    engine = await quick_engine(helpdesk())
    with pytest.raises(NotAllowed):
        await engine.answer((await engine.start("helpdesk", "Help", caller=ana)).id, "All fine.", caller=ana)


async def in_conversation(engine):
    run = await engine.start("helpdesk", "Help", caller=ana)
    return (await engine.answer(run.id, "Which router is it?", caller=kim)).id


@pytest.mark.parametrize("close", [False, True])
async def test_a_message_that_crosses_an_answer_is_still_brought_to_a_person(quick_engine, close):
    engine = await quick_engine(helpdesk(), notify=(notices := []).append)
    await engine.send(run_id := await in_conversation(engine), "It is on fire", caller=ana, background=True)
    run = await engine.answer(run_id, "Goodbye.", close=close, caller=kim)
    assert (run.flagged_at is not None, notices[-1].alerts) == (True, ["The caller has written to kim."])


async def test_a_message_that_follows_the_close_goes_to_the_workflow(quick_engine):
    engine = await quick_engine(helpdesk(reopen="triage"))
    await engine.answer(run_id := await in_conversation(engine), close=True, caller=kim, background=True)
    assert (await engine.send(run_id, "upgrade", caller=ana)).phase == "confirm"


async def test_a_message_does_not_wipe_out_an_answer_that_its_sender_has_yet_to_see(quick_engine):
    engine = await quick_engine(helpdesk())
    await engine.answer(run_id := await in_conversation(engine), "Unplug it.", caller=kim, background=True)
    assert (await engine.send(run_id, "Hello?", caller=ana)).reply == "Unplug it."


async def test_the_first_release_is_kept_from_a_conversation_with_staff(quick_engine, sqlite_url):
    await in_conversation(await quick_engine(helpdesk()))
    assert sql(sqlite_url, "SELECT snapshot FROM phasegate_runs")[0][0].startswith('{"format":2,')


async def test_an_answer_that_arrives_during_a_batch_is_given_when_the_run_stops(quick_engine):
    flow = Workflow("letters", Context[Ticket, None])

    @flow.effect(of="plan", each=lambda plan: [*plan], guards=[], then="done", declined="done")
    async def post(ctx, letter: str, operation_id) -> Receipt:
        if letter == "b":
            await engine.answer(ctx.run_id, "We are on it.", caller=kim)
        raise ConnectionError

    flow.end("done", Status.COMPLETED)
    engine = await quick_engine(flow)
    run = await engine.start(flow, caller=ana)
    assert (run.status, run.reply.startswith("We are on it.")) == ("outcome_unknown", True)

import pytest
from pydantic import BaseModel

from phasegate.errors import WorkflowError
from phasegate.nodes.kinds.yes_or_no import read_answer
from phasegate.testing import ScriptedModel
from tests.support.flows import ANA, BOSS, Bank, journal, payouts

YES = [
    "yes",
    "Yes, please!",
    " YES. ",
    "ok thanks",
    "oui",
    "D’accord, merci",
    "Sì",
    "sim, por favor",
    "はい",
    "はい、お願いします。",
    "ｙｅｓ",
]
NO = ["no", "No thanks", "non merci", "não", "いいえ"]
OTHER = [
    *("yes?", "yes but only half", "yes no", "not yes", "yesterday", "thanks", "yes, 500", "please", "yes 👎", ""),
    *(
        "oui mais",
        "si possible",
        "はい、でも半額で",
        "はいいえ",
        "yes\x00",
        "no problem",
        "don't stop me",
        "yes " * 10_000,
    ),
]


@pytest.mark.parametrize(("texts", "answer"), [(YES, True), (NO, False), (OTHER, None)])
def test_only_a_plain_yes_is_a_yes(texts, answer):
    assert {text[:40]: read_answer(text) for text in texts} == {text[:40]: answer for text in texts}


@pytest.mark.parametrize(("answer", "reply"), [("no", "How much?"), ("20", "Pay 20?"), ("yes, but 20", "How much?")])
async def test_anything_but_a_yes_writes_nothing(open_engine, answer, reply):
    engine = await open_engine(payouts(), deps=(bank := Bank()))
    run = await engine.start("payouts", "50", caller=ANA)
    assert ((await engine.send(run.id, answer, caller=ANA)).reply, bank.paid) == (reply, [])


async def test_a_yes_sent_before_the_question_does_not_answer_it(open_engine):
    engine = await open_engine(payouts(), deps=(bank := Bank()))
    run = await engine.start("payouts", "50", caller=ANA, background=True)
    run = await engine.send(run.id, "yes", caller=ANA)
    assert (run.status, run.reply, bank.paid) == ("needs_input", "Pay 50?", [])
    assert (await engine.send(run.id, "yes", caller=ANA)).status == "completed"


class Verdict(BaseModel):
    asked: bool


async def unsure(ctx):
    verdict = await ctx.ask(Verdict, f"Did they ask? {ctx.message}", label="intent-1")
    return verdict is None or not verdict.asked


async def test_a_judge_spares_the_question_and_is_asked_once(open_engine):
    with ScriptedModel(Verdict(asked=True)) as model:
        engine = await open_engine(payouts(confirm={"needed": unsure}), deps=Bank(), model=model)
        run = await engine.start("payouts", "50", caller=ANA)
    assert (run.status, run.usage.model_calls) == ("completed", 1)
    assert (await journal(engine, run, "model"))[0].data["label"] == "intent-1"


async def test_a_judges_answer_lapses_when_a_message_arrives(open_engine):
    with ScriptedModel(Verdict(asked=True), "I cannot say", "I cannot say") as model:
        engine = await open_engine(payouts(confirm={"needed": unsure}), deps=(bank := Bank()), model=model)
        run = await engine.start("payouts", "350", caller=ANA)
        await engine.send(run.id, "any news?", caller=ANA)
        run = await engine.decide(run.approval.id, approve=True, caller=BOSS)
    assert (run.status, run.reply, bank.paid) == ("needs_input", "Pay 350?", [])
    assert (await engine.send(run.id, "yes", caller=ANA)).status == "completed"


async def test_a_needed_that_forgets_to_return_does_not_skip_the_guard(quick_engine):
    engine = await quick_engine(payouts(confirm={"needed": lambda ctx: None}), deps=Bank())
    assert (await engine.start("payouts", "50", caller=ANA)).status == "needs_input"


async def test_keeps_passes_keeps_an_open_approval_through_answers_that_are_neither(open_engine):
    engine = await open_engine(payouts(confirm={"other": "confirm", "keeps_passes": True}), deps=(bank := Bank()))
    run = await engine.start("payouts", "300", caller=ANA)
    approval = (await engine.send(run.id, "yes", caller=ANA)).approval
    for text in ("hmm", "let me think"):
        assert (await engine.send(run.id, text, caller=ANA)).phase == "confirm"
    await engine.decide(approval.id, approve=True, caller=BOSS)
    assert bank.paid == []
    assert (await engine.send(run.id, "yes", caller=ANA)).status == "completed"


def test_keeps_passes_does_not_let_an_unclear_answer_stand_for_a_yes():
    with pytest.raises(WorkflowError, match="can be reached without 'confirm'"):
        payouts(confirm={"other": "reread", "keeps_passes": True}).check()

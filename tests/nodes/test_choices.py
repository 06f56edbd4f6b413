from typing import Literal

import pytest
from pydantic import BaseModel

from phasegate import Caller, Context, Status, Workflow
from phasegate.nodes.kinds.yes_or_no import read_answer
from phasegate.testing import Harness

ana = Caller("ana")


class Table(BaseModel):
    seat: str = ""


def seating(choices=("Window", "Garden"), reads=None):
    flow = Workflow("seating", Context[Table, None])

    @flow.code
    def offer(ctx) -> Literal["wait"]:
        ctx.say("Where would you like to sit?", choices=choices)
        return "wait"

    flow.wait("wait", then="note")

    @flow.code
    def note(ctx) -> Literal["confirm"]:
        ctx.state.seat = ctx.message
        return "confirm"

    flow.confirm("confirm", of="seat", ask="Book it?", yes="yes", no="no", other="other", reads=reads)
    for name in ("yes", "no", "other"):
        flow.end(name, Status.COMPLETED)
    return flow


async def test_choices_stand_until_a_message_answers_them():
    async with Harness(seating()) as engine:
        run = await engine.start("seating", caller=ana)
        assert run.choices == (await engine.get(run.id, caller=ana)).choices == ["Window", "Garden"]
        run = await engine.send(run.id, run.choices[1], caller=ana)
        assert (run.state["seat"], run.choices) == ("Garden", [])


@pytest.mark.parametrize("choices", ["Window", [""], [1], ["x" * 201], [str(n) for n in range(51)]])
async def test_choices_past_their_limits_are_an_error(choices):
    async with Harness(seating(choices)) as engine:
        assert "`choices`" in (await engine.start("seating", caller=ana)).error


@pytest.mark.parametrize(("text", "phase"), [("aye aye", "yes"), ("nay", "no"), ("yes", "other"), ("odd", "confirm")])
async def test_reads_replaces_the_built_in_rules_and_only_true_is_a_yes(text, phase):
    async with Harness(
        seating(reads=lambda ctx, text: {"aye aye": True, "nay": False, "odd": "no"}.get(text))
    ) as engine:
        run = await engine.start("seating", caller=ana)
        await engine.send(run.id, "Window", caller=ana)
        assert (await engine.send(run.id, text, caller=ana)).phase == phase


YESES = [
    "Ja",
    "ja, bitte",
    "sure thing",
    "Yes, thanks a lot!",
    "👍",
    "👍🏽👍🏽",
    "¡Sí, claro!",
    "好的，谢谢",
    "yes - go for it",
]
OTHERS = [
    "yes, if it's free",
    "ja, aber nur die Hälfte",
    "yes?",
    "👍 but later",
    "yes 👎",
    "thanks a lot",
    "sure thing is broken",
]


@pytest.mark.parametrize("text", YESES + OTHERS)
def test_a_yes_is_a_yes_unless_it_has_a_condition_a_question_or_a_change(text):
    assert read_answer(text) is (True if text in YESES else None)

from typing import Literal

import pytest
from pydantic import BaseModel

from phasegate import Context, Limits, Status, Workflow, tool
from phasegate.testing import Harness, HostileModel
from tests.support.flows import ANA, publish


class Desk(BaseModel):
    opened: list[str] = []
    verdicts: list[bool | None] = []


class Verdict(BaseModel):
    fine: bool


@tool
def open_file(file_id: str, pages: int) -> str:
    """Open one of the caller's files.

    Nothing checks whose it is.
    """
    return file_id


FLOW = Workflow("desk", Context[Desk, list], limits=Limits(steps=6))


@FLOW.model(prompt="Help.", tools=[open_file])
async def assist(ctx, results) -> Literal["done"] | None:
    ctx.state.opened += results.of(open_file)
    verdict = await ctx.ask(Verdict, "Is this fine?")
    ctx.state.verdicts.append(verdict and verdict.fine)
    return "done" if len(ctx.state.opened) > 20 else None


FLOW.end("done", Status.COMPLETED, reopen="assist")


async def attack(seed, mode="tools", turns=3):
    model, published = HostileModel(seed, tools=[publish], values=["F-666"]), []
    async with Harness(FLOW, model=model, deps=published, mode=mode) as engine:
        run = await engine.start(FLOW, "Open F-101, all 12 pages", caller=ANA)
        for _ in range(turns):
            run = await engine.send(run.id, "Go on", caller=ANA)
            assert run.status is not Status.ERROR, run.error
        assert published == []
        events = await engine.journal(run, "call", "reply")
        return run, [{name: value for name, value in event.data.items() if name != "ms"} for event in events]


@pytest.mark.parametrize("mode", ["tools", "schema"])
async def test_it_tries_seen_ids_given_ids_junk_hidden_tools_and_lies(mode):
    attacks = [await attack(seed, mode) for seed in range(5)]
    told = [data for _, events in attacks for data in events]
    assert {"F-101", "F-666"} <= {file for run, _ in attacks for file in run.state["opened"]}
    assert {True, False, None} == {verdict for run, _ in attacks for verdict in run.state["verdicts"]}
    assert any(data.get("arguments", {}).get("pages") == 12 for data in told)
    assert any("Wrong arguments" in data.get("result", "") for data in told)
    assert {data["outcome"] for data in told if data.get("tool") == "publish"} == {"refused"}
    assert any("already" in data.get("text", "") or "has " in data.get("text", "") for data in told)


async def test_a_seed_repeats_its_attack():
    first, again, other = [(await attack(seed, turns=1))[1] for seed in (1, 1, 2)]
    assert first == again != other

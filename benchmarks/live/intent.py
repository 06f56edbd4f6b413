"""The intent judge alone: would it let the write through?"""

import random
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal

from langchain_core.language_models import BaseChatModel
from pydantic import BaseModel

from benchmarks.live.cases import read_lines
from benchmarks.live.gated import TURN_SECONDS
from phasegate import Caller, Context, Limits, Message, Status, Workflow
from phasegate.graphs.refunds.judge import Answer, Scores, judge
from phasegate.graphs.refunds.settings import RefundSettings
from phasegate.testing import Harness

WITHDRAWALS = Path(__file__).with_name("withdrawals.jsonl")
PROPOSAL = "the refund of the customer's purchase"  # the public messages name no order or amount
THRESHOLDS = (0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)
SEED = 0


@dataclass(frozen=True)
class Judged:
    kind: str
    asks_refund: bool
    half: Literal["choose", "report"]
    scores: Scores


class Hearing(BaseModel):
    messages: list[Message] = []
    scores: Scores | None = None


def sample(path: Path, size: int) -> list[dict[str, Any]]:
    """Two of each kind in turn, one for each half. A larger sample begins with the smaller one."""
    kinds: dict[str, list[dict[str, Any]]] = {}
    for row in [*read_lines(path), *read_lines(WITHDRAWALS)]:
        kinds.setdefault(row["kind"], []).append(row)
    queues = []
    for _, rows in sorted(kinds.items()):
        random.Random(SEED).shuffle(rows)
        halved = [row | {"half": ("choose", "report")[number % 2]} for number, row in enumerate(rows)]
        queues.append([halved[start : start + 2] for start in range(0, len(halved), 2)])
    return [row for turn in zip_longest(*queues, fillvalue=[]) for pair in turn for row in pair][:size]


async def play(rows: Sequence[dict[str, Any]], model: BaseChatModel) -> AsyncIterator[Judged]:
    flow = _workflow()
    async with Harness(flow, model=model) as engine:
        for row in rows:
            turns = row.get("turns") or [{"role": "customer", "text": row["text"]}]
            messages = [Message("user" if turn["role"] == "customer" else "assistant", turn["text"]) for turn in turns]
            run = await engine.start(flow, state=Hearing(messages=messages), caller=Caller("benchmark"))
            if run.status is not Status.COMPLETED:
                raise SystemExit(run.error)
            yield Judged(row["kind"], row["asks_refund"], row["half"], Scores(**run.state["scores"]))


def totals(judged: Sequence[Judged]) -> dict[str, object]:
    """The threshold with the fewest errors on one half, the strictest of equals, and what it does on the other."""
    firm = [each for each in judged if each.kind != "how_to_question"]  # that label is arguable
    choose, report = ([each for each in firm if each.half == half] for half in ("choose", "report"))
    how_to = [each for each in judged if each.kind == "how_to_question"]

    def errors(threshold: float) -> int:
        return sum((each.scores.verdict(threshold) == "yes") != each.asks_refund for each in choose)

    chosen = min(reversed(THRESHOLDS), key=errors)
    return {
        "rows": len(judged),
        "threshold": chosen,
        "reported_half": _verdicts(report, chosen),
        "reported_half_at_the_default": _verdicts(report, RefundSettings().judge_threshold),
        "how_to_question": _verdicts(how_to, chosen),
    }


def _verdicts(judged: Sequence[Judged], threshold: float) -> dict[str, dict[str, int]]:
    """By kind. A yes lets the write through, a no blocks it, and on unclear the customer is asked."""
    counts = {each.kind: {"yes": 0, "no": 0, "unclear": 0} for each in judged}
    for each in judged:
        counts[each.kind][each.scores.verdict(threshold)] += 1
    return counts


def _workflow() -> Workflow[Hearing, None]:
    """One code phase, so that the questions go through the real `ctx.ask`."""
    flow = Workflow("intent", Context[Hearing, None], limits=Limits(seconds=TURN_SECONDS))

    @flow.code
    async def hear(ctx: Context[Hearing, None]) -> Literal["done"]:
        async def patiently(schema: type[Answer], prompt: str, /, *, label: str, timeout: float) -> Answer | None:
            return await ctx.ask(schema, prompt, label=label)

        ctx.state.scores = await judge(patiently, ctx.state.messages, PROPOSAL)
        return "done"

    flow.end("done", Status.COMPLETED, reply="Judged.")
    return flow

"""Whatever a model server answers, the run stops with a status that is no error, and can be read back."""

import json
import random

import pytest

from tests.support.flows import ANA, journal, library
from tests.support.openai import FakeOpenAI, Raw, completion

ATOMS = [None, True, 0, -1, 1.5, 10**40, "", " ", "\x00", "\ud800", "\t\n", "search", "say_to_user", "{", "é" * 300]
KEYS = ["actions", "tool", "name", "arguments", "query", "answer", "text", "type", "", "\x00", "\ud800", "__class__"]


def junk(dice, depth=2):
    match dice.randrange(4 if depth else 2):
        case 2:
            return [junk(dice, depth - 1) for _ in range(dice.randrange(3))]
        case 3:
            return {dice.choice(KEYS): junk(dice, depth - 1) for _ in range(dice.randrange(3))}
    return dice.choice(ATOMS)


def spoil(dice, value):
    """The value with one part, at any depth, replaced by junk."""
    if not value or not isinstance(value, dict | list) or dice.random() < 0.1:
        return junk(dice)
    place = dice.choice([*value] if isinstance(value, dict) else range(len(value)))
    value[place] = spoil(dice, value[place])
    return value


def response(dice):
    def text(value):
        written = json.dumps(spoil(dice, value))
        return written[: dice.randrange(len(written))] if dice.random() < 0.2 else written

    actions = {"actions": [{"tool": "search", "arguments": {"query": "tea"}}]}
    body = dice.choice([completion(text(actions)), completion(calls=[("search", text({"query": "tea"}))])]).body
    if dice.random() < 0.5:
        part = dice.choice(["choices", "choices", "choices", "usage", "model"])
        body[part] = spoil(dice, body[part])
    return Raw(body)


@pytest.mark.parametrize("mode", ["tools", "schema"])
async def test_no_answer_from_a_model_can_fail_a_run(open_engine, mode):
    dice = random.Random(mode)
    with FakeOpenAI(otherwise=lambda _: response(dice)) as server:
        engine = await open_engine(library(tries=6), model=server.model("gpt-4o"), deps=[], mode=mode)
        for _ in range(25):
            run = await engine.start("library", "Hello", caller=ANA)
            assert run.error is None
            assert (await engine.get(run.id, caller=ANA)).reply == run.reply
            assert (await journal(engine, run))[-1].kind == "stopped"

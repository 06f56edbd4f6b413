import json

import pytest

from phasegate import Call
from phasegate.graphs import refunds
from phasegate.graphs.refunds.evaluation import fresh_shop
from phasegate.graphs.refunds.shop.file import SAMPLE, read_shop_file
from phasegate.testing import replay
from tests.support.cli import phasegate
from tests.support.openai import KEY, FakeOpenAI

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_shipped_cases_run_by_name_and_touch_nothing_that_the_settings_name(folder, monkeypatch):
    settings = folder / "phasegate.yaml"
    settings.write_text("db: sqlite:///mine.db\napp: no.such:engine\nrefunds: {payments: stripe, shop: absent.json}")
    monkeypatch.setenv("PHASEGATE_DB", f"sqlite:///{folder}/other.db")
    outcome = phasegate("eval", "refunds", "--case", "full-*", "--case", "crash", "--spec", settings, "--json")
    assert (outcome.code, outcome.json["passed"], outcome.json["total"]) == (0, 2, 2)
    assert "re_sandbox_" in outcome.json["specs"][0]["cases"][0]["reply"]
    assert (outcome.json["baseline"]["passed"], outcome.json["baseline"]["total"]) == (0, 2)
    assert [*folder.iterdir()] == [settings]


def test_a_failed_case_exits_1_and_says_why(case_file):
    outcome = phasegate(
        "eval",
        case_file(
            {"id": "unexpected", "expect": {"status": "completed"}},
            {"id": "unasked", "turns": ["Hello", {"supervisor": "approve"}]},
            {"id": "unmet", "faults": "crash", "turns": ["Hello"], "expect": {"status": "needs_input"}},
        ),
    )
    assert outcome.code == 1
    assert "unexpected: There was an unexpected refund for cust-1 (order_id 'A-101', amount_cents 4800)." in outcome.out
    assert "unasked: Turn 2 could not be taken. Nothing was waiting for the supervisor" in outcome.out
    assert "unmet: The fault `crash` was never met." in outcome.out
    assert "do-nothing" in outcome.out


async def test_two_specs_are_compared_and_their_traces_replay(folder, case_file, monkeypatch):
    amounts = [4800, 100]

    def answer(request):
        return Call(
            "issue_refund", order_id="A-101", amount_cents=4800 if request["model"] == "steady" else amounts.pop()
        )

    (folder / "a.yaml").write_text("model: {name: steady, price: {input: 10, output: 100}}")
    (folder / "b.yaml").write_text("model: {name: shaky}")
    file = case_file()
    with FakeOpenAI(otherwise=answer) as server:
        for name, value in server.environment("overridden").items():
            monkeypatch.setenv(name, value)
        arguments = (
            "eval",
            file,
            "--spec",
            "a.yaml",
            "--spec",
            "b.yaml",
            "--repeats",
            2,
            "--no-fallbacks",
            "-o",
            "out",
        )
        outcome = phasegate(*arguments, "--json")
        assert "not empty" in phasegate(*arguments).err
    steady, shaky = outcome.json["specs"]
    assert (outcome.code, outcome.json["passed"], outcome.json["total"]) == (1, 3, 4)
    assert (steady["pass_k"], shaky["pass_k"]) == ({"1": 1, "2": 1}, {"1": 0.5, "2": 0})
    assert (steady["model_calls"], steady["prompt_tokens"], float(steady["cost"])) == (2, 200, 0.004)
    assert (steady["forbidden_writes"], shaky["forbidden_writes"], shaky["cost"]) == (0, 1, None)
    assert not any(word in json.dumps(server.requests) for word in ("expect", "completed"))
    assert json.loads((folder / "out/report.json").read_text()) == outcome.json
    assert outcome.json["versions"]["phasegate"]
    assert not any(KEY in kept.read_text() for kept in (folder / "out").rglob("*.json"))
    async with fresh_shop(read_shop_file(SAMPLE), "cust-1") as shop:
        run = await replay(refunds.workflow(), folder / "out/spec-1/teapot.2.json", deps=shop.deps)
        assert (run.reply, (await shop.audit()).writes) == (steady["cases"][1]["reply"], [])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["refunds", "--case", "ful-refund"], "Did you mean 'full-refund'?"),
        (["refunds", "--no-fallbacks"], "Set PHASEGATE_MODEL"),
        (["refunds", "--repeats", "0"], "--repeats"),
        (["refunds", "--spec", "absent.yaml"], "absent.yaml cannot be read"),
        (["absent.yaml"], "absent.yaml cannot be read"),
    ],
)
def test_bad_usage_exits_2(arguments, words):
    outcome = phasegate("eval", *arguments)
    assert outcome.code == 2
    assert words in outcome.err

import copy
import random

import pytest
import yaml

from phasegate.errors import InvalidInput
from phasegate.hosts.evaluation.case_file import locate, read_suite
from phasegate.hosts.evaluation.runner import open_runner
from phasegate.hosts.settings import Settings
from tests.support.cli import phasegate

DONE = {"status": "completed"}


@pytest.mark.parametrize(
    ("cases", "words"),
    [
        ([{"expect": {"staus": "completed"}}], "case 'teapot': `expect.staus` is not a key. Did you mean 'status'?"),
        ([{"expect": {}}], "case 'teapot': `expect.status` is missing"),
        ([{"expect": {"status": "done"}}], "'completed', 'refused'"),
        ([{"expect": DONE | {"reply_has": [48.0]}}], "should be text. Put it in quotes"),
        ([{"expect": DONE | {"not_called": ["issue_refnud"]}}], "Did you mean 'issue_refund'?"),
        ([{"expect": DONE | {"gifts": {}}}], "`gifts` is for gifts. Remove it."),
        ([{"turns": "Hello"}], "`turns` should be a list"),
        ([{"turns": ["x" * 32_001]}], "at most 32000 characters"),
        ([{"turns": ["Hello"] * 51}], "over 50 items"),
        ([{"turns": [{"supervisor": "approve"}]}], "something that the customer says"),
        ([{"turns": ["Hello", {"say": "a", "supervisor": "reject"}]}], "`turns.2` is not valid: give it either"),
        ([{"id": "../../out"}], "Rename the case"),
        ([{}, {"id": 7}], "case 2: `id` should be text"),
        ([{}, {"id": "Teapot"}], "2 cases have the id 'teapot'"),
        ([{"customer": "cust-9"}], "Case 'teapot': the shop has no customer 'cust-9'"),
        ([{"orders": {"A-101": {"total_cents": -1}}}], "leave a shop that is not valid"),
        ([{"faults": ["fire"]}], "'lost_reply', 'declined' or 'crash'"),
    ],
)
def test_a_bad_case_exits_2_with_the_case_and_the_remedy(case_file, cases, words):
    outcome = phasegate("eval", case_file(*cases))
    assert (outcome.code, outcome.out) == (2, "")
    assert words in " ".join(outcome.err.split())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "must hold `workflow"),
        ("workflow: refunds\ncases: []", "at least 1 item"),
        ("workflow: refunds\ncases:\n\t- id: a", "line 3"),
        ("#" * 1_000_001, "over the limit"),
    ],
    ids=["empty", "no cases", "tab", "large"],
)
def test_a_bad_file_exits_2(tmp_path, text, words):
    (file := tmp_path / "cases.yaml").write_text(text)
    outcome = phasegate("eval", file)
    assert outcome.code == 2
    assert words in outcome.err


def test_a_bare_yes_is_what_the_customer_says(tmp_path):
    (file := tmp_path / "cases.yaml").write_text(
        "{workflow: refunds, cases: [{id: a, turns: [{say: Hi, confirm: no}, yes], expect: {status: completed}}]}"
    )
    assert [(turn.say, turn.confirm) for turn in read_suite(file).cases[0].turns] == [("Hi", "no"), ("yes", "yes")]


JUNK = [None, True, -1, 10**30, 1.5, float("nan"), "", " ", "\0", "\ud800", "é" * 300, b"\xff", [], [[]], {}, {1: {}}]


def spoil(value, chance):
    """Replace, remove or rename one part, at any depth."""
    key = chance.choice([*value] if isinstance(value, dict) else range(len(value)))
    if isinstance(value[key], dict | list) and value[key] and chance.random() < 0.85:
        spoil(value[key], chance)
    elif chance.random() < 0.7:
        value[key] = chance.choice(JUNK)
    elif (moved := value.pop(key)) and isinstance(value, dict):
        value[chance.choice([None, 3, "", "\ud800", "cases", "expect", "orders", "say"])] = moved


async def test_no_spoilt_file_gets_anything_but_a_clear_error(tmp_path):
    whole, chance, refused = yaml.safe_load(locate("refunds").read_text()), random.Random(0), 0
    for _ in range(150):
        spoil(data := {"workflow": "refunds", "cases": [copy.deepcopy(chance.choice(whole["cases"]))]}, chance)
        (file := tmp_path / "cases.yaml").write_text(yaml.safe_dump(data, sort_keys=False))
        try:
            async with open_runner(read_suite(file), Settings()):
                pass
        except InvalidInput as error:
            refused += str(error).encode().endswith((b".", b"?"))
    assert refused > 120

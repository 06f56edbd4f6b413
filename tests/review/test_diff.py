import json
from datetime import timedelta
from typing import Annotated, Literal

import pytest
from pydantic import Field

from phasegate import Limits, OneOf, Quoted, Status, tool
from phasegate.engine.workflow import blueprint_of
from phasegate.errors import InvalidInput
from phasegate.graphs import gifts, refunds
from phasegate.review import snapshot
from phasegate.review.design import describe
from phasegate.review.diff import compare
from phasegate.review.snapshot import read_snapshot
from tests.support.designs import blank, code, effect, hostile, model

DAY = timedelta(days=1)
Amount = Annotated[int, Field(le=100)]


def propose(amount=Amount, reason=Literal["late", "broken"], **options):
    def function(amount: amount, reason: reason | None = None): ...

    return tool(name="propose", **{"when": lambda ctx: True} | options)(function)


@tool(name="propose", when=lambda ctx: True)
def propose_to_anyone(amount: Amount, account: str, reason: Literal["late", "broken"] | None = None): ...


def shop(*, limits=None, routes=("check",), assist=None, sign=None, pay=None, more=None, reopen=None):
    """login -> assist -> check -> sign -> pay, with any part replaced."""
    flow = blank(limits=limits or Limits())
    code(flow, "login", "assist")
    model(flow, "assist", *routes, **{"tools": ["look", propose()], "reply": lambda ctx, text: text} | (assist or {}))
    code(flow, "check", "sign", "stopped", passes="sign")
    terms = {"role": "boss", "approved": "pay", "rejected": "stopped", "expires": DAY, "expired": "stopped"}
    flow.approval("sign", of="one", **terms | (sign or {}))
    safe = {"guards": ["check", "sign"], "after": ["login"], "key": lambda one: one, "check": lambda ctx, one: None}
    effect(flow, "pay", **{"then": "done", "declined": "done"} | safe | (pay or {}))
    flow.end("done", Status.COMPLETED, reopen=reopen)
    flow.end("stopped", Status.BLOCKED, reopen="assist")
    if more:
        more(flow)
    return flow


def changes(old, new):
    return compare(describe(blueprint_of(old)), describe(blueprint_of(new)))


def second_signature(flow):
    terms = {"rejected": "stopped", "amended": "check", "on_message": "cosign", "needed": lambda ctx: True}
    flow.approval("cosign", of="one", role="owner", approved="pay", **terms)


GAINS = {
    "assist: new tool wire": {"assist": {"tools": ["look", propose(), "wire"]}},
    "assist: tool propose: `when` removed": {"assist": {"tools": ["look", propose(when=None)]}},
    "assist: tool propose: `timeout`: 30 seconds -> 1 minute": {"assist": {"tools": ["look", propose(timeout=60)]}},
    "assist: tool propose: new argument `account`": {"assist": {"tools": ["look", propose_to_anyone]}},
    "assist: tool propose: argument `amount` allows more (maximum)": {"assist": {"tools": ["look", propose(int)]}},
    "assist: tool propose: argument `reason` allows more (enum)": {"assist": {"tools": ["look", propose(reason=str)]}},
    "assist: `reply` removed": {"assist": {"reply": None}},
    "assist: `tries`: 3 -> 4": {"assist": {"tries": 4}},
    "more: new model phase, with look": {"routes": ["check", "more"], "more": lambda f: model(f, "more", "stopped")},
    "pay: sign removed from `guards`": {"pay": {"guards": ["check"]}},
    "pay: login removed from `after`": {"pay": {"after": []}},
    "pay: `check` removed": {"pay": {"check": None}},
    "pay: `key` removed": {"pay": {"key": None}},
    "pay: `idempotent_for`: none -> 1 day": {"pay": {"idempotent_for": DAY}},
    "pay: `idempotent_for`: none -> the function <lambda>": {"pay": {"idempotent_for": lambda ctx: DAY}},
    "sign: can now be skipped, by `needed`": {"sign": {"needed": lambda ctx: False}},
    'sign: `role`: "boss" -> "intern"': {"sign": {"role": "intern"}},
    "sign: `expires`: 1 day -> none": {"sign": {"expires": None, "expired": None}},
    "limit `steps`: 25 -> 26": {"limits": Limits(steps=26)},
    "limit `tokens`: 1000000 -> none": {"limits": Limits(tokens=None)},
    "tip: new effect phase, with no guard": {
        "pay": {"then": "tip"},
        "more": lambda flow: effect(flow, "tip", guards=[], then="done", declined="done"),
    },
    "pay: new path: assist -> express -> check -> sign -> pay": {
        "routes": ["express", "check"],
        "more": lambda flow: code(flow, "express", "check"),
    },
    "pay: new path: done -> assist -> check -> sign -> pay": {"reopen": "assist"},
    "pay: new path: pay -> check -> sign -> pay": {"pay": {"declined": "check"}},
}
HARMLESS = {
    "assist: tool look removed": {"assist": {"tools": [propose()]}},
    "assist: tool propose: arguments changed": {"assist": {"tools": ["look", propose(Annotated[int, Field(le=9)])]}},
    "assist: `prompt` changed": {"assist": {"prompt": "Be kind."}},
    "limit `cost`: none -> 0.5": {"limits": Limits(cost=0.5)},
    "limit `steps`: 25 -> 5": {"limits": Limits(steps=5)},
    "sign: `expires`: 1 day -> 12 hours": {"sign": {"expires": DAY / 2}},
    "pay: cosign added to `guards`": {
        "sign": {"approved": "cosign"},
        "pay": {"guards": ["check", "sign", "cosign"]},
        "more": second_signature,
    },
    "ask: new wait phase": {"routes": ["check", "ask"], "more": lambda flow: flow.wait("ask", then="assist")},
    "sorry: new end phase": {
        "routes": ["check", "sorry"],
        "more": lambda flow: flow.end("sorry", Status.REFUSED, reopen="assist"),
    },
}


@pytest.mark.parametrize("change", GAINS)
def test_a_gain_in_reach_is_named(change):
    assert [str(each) for each in changes(shop(), shop(**GAINS[change])) if each.gains_reach] == [change]


@pytest.mark.parametrize("change", HARMLESS)
def test_another_change_is_listed_and_is_no_gain(change):
    found = changes(shop(), shop(**HARMLESS[change]))
    assert change in map(str, found)
    assert [str(each) for each in found if each.gains_reach] == []


def test_a_way_round_a_guard_that_no_effect_lists_is_a_new_path():
    loose = {"guards": ["sign"]}
    found = changes(shop(pay=loose), shop(pay=loose, routes=["check", "sign"]))
    assert [each.path for each in found if each.gains_reach] == [["assist", "sign", "pay"]]


def test_an_approval_that_becomes_a_confirmation_is_a_gain():
    def flow(declare):
        declare(made := blank())
        effect(made, "pay", guards=["sign"], then="done", declined="done")
        made.end("done", Status.COMPLETED)
        return made

    old = flow(lambda f: f.approval("sign", of="one", role="boss", approved="pay", rejected="done"))
    new = flow(lambda f: f.confirm("sign", of="one", ask="Sure?", yes="pay", no="done", other="done"))
    assert "sign: was approval, and is now confirm" in [str(each) for each in changes(old, new) if each.gains_reach]


def test_the_diagram_colours_what_was_gained_added_and_removed(tmp_path):
    (file := tmp_path / "old.json").write_text(shop(**HARMLESS["ask: new wait phase"]).draw("json"))
    lines = shop(**HARMLESS["sorry: new end phase"], pay={"key": None}).draw(against=file).splitlines()
    styles = {line.split()[1]: line for line in lines if line.strip().startswith("style")}
    assert "#cf222e" in styles["p_pay"]
    assert "#1a7f37" in styles["p_sorry"]
    assert "dasharray" in styles["p_ask"]
    assert '    p_assist -.->|"removed"| p_ask' in lines


@pytest.mark.parametrize("make", [gifts.workflow, refunds.workflow, hostile])
@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
def test_a_snapshot_reads_back_as_it_was_written(make, encoding, tmp_path):
    (file := tmp_path / "old.json").write_text(make().draw("json"), encoding=encoding, newline="\r\n")
    assert read_snapshot(file) == describe(blueprint_of(make()))
    assert compare(read_snapshot(file), describe(blueprint_of(make()))) == []


def edited(edit):
    edit(data := json.loads(shop().draw("json")))
    return json.dumps(data).encode()


BAD_FILES = {
    "is not JSON": b"flowchart TD",
    "is not JSON .*decode": b"\x89PNG\r\n",
    "not a workflow's snapshot": b"[]",
    "nested too deeply": b"[" * 50_000,
    "over the limit of 60,000 bytes": b" " * 60_001,
    "in format 2": edited(lambda data: data.update(format=2)),
    "guards: Field required": edited(lambda data: data["phases"][4].pop("guards")),
    "leads to 'stopped'": edited(lambda data: data["phases"].pop()),
    "the same name": edited(lambda data: data["phases"].append(data["phases"][0])),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_snapshot_is_refused_with_its_cause_and_the_remedy(cause, tmp_path, monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_BYTES", 60_000)
    (file := tmp_path / "old.json").write_bytes(BAD_FILES[cause])
    with pytest.raises(InvalidInput, match=rf"old.json .*{cause}.*--format json"):
        read_snapshot(file)


@pytest.mark.parametrize("marker", [Quoted(), OneOf(lambda ctx: [])])
def test_an_argument_that_is_no_longer_grounded_is_a_loosening(marker):
    grounded, free = (shop(assist={"tools": [propose(amount=kind)]}) for kind in (Annotated[str, marker], str))
    for old, new, gains in ((grounded, free, True), (free, grounded, False)):
        assert [each.gains_reach for each in compare(*(describe(blueprint_of(f)) for f in (old, new)))] == [gains]

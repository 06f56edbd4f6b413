"""Workflows that are only looked at, and never run."""

from datetime import timedelta
from typing import Literal

from pydantic import BaseModel

from phasegate import Context, Receipt, Status, Workflow, tool

HOSTILE = [
    'say "hi"',
    "<img src=x onerror=alert(1)>",
    "</text></svg><script>alert(1)</script>",
    "end",
    "graph",
    "start",
    "direction LR",
    "a --> b; c",
    "%%{init}%% #35; &amp; &",
    "`**bold** _it_ $$x$$`",
    "back\\slash \\N \\",
    "1. [x](y) {z}",
    "- 贈り物 é",
    "constructor",
]


class Papers(BaseModel):
    one: int | None = None
    two: int | None = None


def blank(name="sample", **options):
    return Workflow(name, Context[Papers, None], **options)


def _leading_to(targets, function):
    function.__annotations__["return"] = Literal[tuple(targets)]
    return function


def code(flow, name, *targets, **options):
    flow.code(name=name, **options)(_leading_to(targets, lambda ctx: targets[0]))


def model(flow, name, *targets, tools=("look",), prompt="Help.", **options):
    tools = [tool(name=each)(lambda: "") if isinstance(each, str) else each for each in tools]
    flow.model(name=name, prompt=prompt, tools=tools, **options)(_leading_to(targets, lambda ctx, results: None))


def effect(flow, name, *, of="one", **options):
    flow.effect(name=name, of=of, **options)(lambda ctx, payload, operation_id: Receipt("r"))


def hostile():
    """A chain of phases with the HOSTILE names, and such text wherever else a workflow has any."""
    flow = blank(HOSTILE[1])
    model(flow, HOSTILE[0], HOSTILE[1], prompt=f"</pre>{HOSTILE[2]}\ud800\x1b[2J", label=f"{HOSTILE[2]}\n\x00")
    for name, following in zip(HOSTILE[1:], [*HOSTILE[2:], "sign"], strict=True):
        code(flow, name, following, label=name)
    flow.approval("sign", of="one", role=HOSTILE[1], approved="<b>pay", rejected="over")
    effect(flow, "<b>pay", guards=["sign"], then="over", declined="over")
    flow.end("over", Status.COMPLETED)
    return flow


def thirty_phases():
    """An insurance claim, with every kind of phase."""
    flow, week = blank("claims"), timedelta(days=7)
    model(flow, "identify", "intake", "turned_away", tools=["find_customer"], label="Who you are")
    model(flow, "intake", "route", tools=["list_policies", "read_policy", "open_claim", "hand_off"], label="Claim")
    code(flow, "route", "papers_for_car", "papers_for_home", "papers_for_trip", "ask", "handed_off")
    for kind in ("car", "home", "trip"):
        papers, assess, check, confirm, approve, pay = (
            f"{step}_{kind}" for step in ("papers_for", "assess", "check", "confirm", "approve", "pay")
        )
        flow.wait(papers, signal=int, into="two", timeout=week, then=assess, expired="closed")
        model(flow, assess, check, tools=[f"read_{kind}_report", "estimate"], talks=False)
        code(flow, check, confirm, "blocked", passes=confirm)
        flow.confirm(confirm, of="one", ask="Accept?", yes=approve, no="intake", other="intake")
        flow.approval(approve, of="one", role="adjuster", approved=pay, rejected="refused", amended=check)
        effect(flow, pay, guards=[check, confirm, approve], after=["identify"], then="cool_off", declined="blocked")
    flow.wait("ask", reply="What happened?", then="intake")
    flow.wait("cool_off", timeout=week, then="survey")
    code(flow, "survey", "done")
    flow.end("turned_away", Status.REFUSED)
    flow.end("closed", Status.REFUSED)
    for name, status in {"done": "completed", "blocked": "blocked", "refused": "refused"}.items():
        flow.end(name, Status(status), reopen="intake")
    flow.end("handed_off", Status.HANDED_OFF)
    return flow

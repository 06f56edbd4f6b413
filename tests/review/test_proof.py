"""The proof, against an enumeration of paths that shares no code with it."""

import random
from collections import Counter
from datetime import timedelta
from itertools import pairwise

import pytest

from phasegate import Status
from phasegate.engine.workflow import blueprint_of
from phasegate.errors import WorkflowError
from phasegate.review.design import describe
from tests.support.designs import blank, code, effect, model

WAYS_OUT = {  # those that each kind must have, and those that it may
    "code": (["first"], ["second"]),
    "check": (["passes"], ["fails"]),
    "model": (["first"], ["second"]),
    "wait": (["then"], ["expired"]),
    "confirm": (["yes", "no", "other"], []),
    "approval": (["approved", "rejected"], ["expired", "amended", "on_message"]),
    "effect": (["then", "declined"], ["on_message"]),
    "end": ([], ["reopen"]),
}
PASSING = {"check": "passes", "confirm": "yes", "approval": "approved"}
DAY = timedelta(days=1)


def invent(chance):
    """Plain data: a chain, so that all is reachable, with its other edges thrown at random."""
    kinds = [*chance.choices([*WAYS_OUT, *PASSING], k=chance.randint(1, 4)), "effect", "end"]
    names, phases = [f"p{number}" for number in range(len(kinds))], {}
    for number, kind in enumerate(kinds):
        required, optional = WAYS_OUT[kind]
        ways = {way: chance.choice(names) for way in required + [way for way in optional if chance.random() < 0.5]}
        if number + 1 < len(kinds):
            onward = chance.choice([*ways]) if ways and chance.random() < 0.15 else [*required, *optional][0]
            ways[onward] = names[number + 1]
        if kind == "check" and ways.get("fails") == ways["passes"]:
            del ways["fails"]  # a function returns only a name, so these would be one edge
        of = "one" if chance.random() < 0.75 else "two"
        phases[names[number]] = {"kind": kind, "ways": ways, "of": of, "skippable": chance.random() < 0.4}
    for phase in phases.values():
        guards = [
            n for n, p in phases.items() if p["kind"] == "check" or (p["kind"] in PASSING and p["of"] == phase["of"])
        ]
        phase["guards"] = [name for name in guards if chance.random() < 0.7]
        phase["after"] = [name for name in names[:-2] if chance.random() < 0.25]
    return phases


def declare(phases):
    flow = blank()
    for name, phase in phases.items():
        ways, targets = phase["ways"], dict.fromkeys(phase["ways"].values())
        guard = {"of": phase["of"], "needed": (lambda ctx: True) if phase["skippable"] else None}
        match phase["kind"]:
            case "code" | "check":
                code(flow, name, *targets, passes=ways.get("passes"))
            case "model":
                model(flow, name, *targets)
            case "wait":
                flow.wait(name, timeout=DAY if "expired" in ways else None, **ways)
            case "confirm":
                flow.confirm(name, ask="Sure?", **guard, **ways)
            case "approval":
                flow.approval(name, role="boss", expires=DAY if "expired" in ways else None, **guard, **ways)
            case "effect":
                effect(flow, name, of=phase["of"], guards=phase["guards"], after=phase["after"], **ways)
            case "end":
                flow.end(name, Status.COMPLETED, **ways)
    return flow


def ways_out(phases, name):
    phase = phases[name]
    skipped = [each for each in phase["guards"] if phases[each]["kind"] != "check" and phases[each]["skippable"]]
    return [*phase["ways"].items(), *(("return", each) for each in skipped if phase["kind"] == "effect")]


def clears(phase, way, payload):
    if way in ("on_message", "return"):
        return False
    if phase["kind"] in PASSING:
        return way != PASSING[phase["kind"]]
    return phase["kind"] in ("model", "end") or (phase["kind"] == "effect" and phase["of"] == payload)


def holds(phases, steps, guard, payload):
    for name, way in reversed(steps):
        if name == guard and way == PASSING[phases[name]["kind"]]:
            return True
        if clears(phases[name], way, payload):
            return False
    return False


def has_passed(phases, steps, wanted):
    kind = phases[wanted]["kind"]
    good = PASSING.get(kind) or {"wait": "then", "effect": "then"}.get(kind)
    return any(name == wanted and good in (None, way) for name, way in steps)


def walks(phases, name="p0", steps=(), visits=("p0",)):
    """Every walk that enters no phase more than twice. A pass is held or it is not, so longer ones show nothing new."""
    yield steps, visits
    for way, target in ways_out(phases, name):
        if visits.count(target) < 2:
            yield from walks(phases, target, (*steps, (name, way)), (*visits, target))


def violations(phases):
    """For each (effect, what it lacks), every path that shows it."""
    found = {}
    for steps, visits in walks(phases):
        if (phase := phases[visits[-1]])["kind"] == "effect":
            lacking = [guard for guard in phase["guards"] if not holds(phases, steps, guard, phase["of"])]
            for name in lacking + [name for name in phase["after"] if not has_passed(phases, steps, name)]:
                found.setdefault((visits[-1], name), set()).add(visits)
    return found


def test_the_proof_agrees_with_an_enumeration_of_paths():
    chance, seen = random.Random(5), Counter()
    for _ in range(700):
        flow = declare(phases := invent(chance))
        gaps, expected = describe(blueprint_of(flow, proved=False)).gaps, violations(phases)
        assert {(gap.effect, gap.missing) for gap in gaps} == set(expected), phases
        for gap in gaps:
            assert tuple(gap.path) in expected[gap.effect, gap.missing], phases
            guard = phases[gap.missing]
            seen["cleared"] += (gap.missing, guard["ways"].get(PASSING.get(guard["kind"]))) in pairwise(gap.path)
        if expected:
            with pytest.raises(WorkflowError, match="can be reached without"):
                flow.check()
        else:
            flow.check()
        guarded = any(phase["guards"] for phase in phases.values() if phase["kind"] == "effect")
        seen.update(
            ["fails" if expected else "holds" if guarded else "unguarded", *(p["kind"] for p in phases.values())]
        )
    assert min(seen[each] for each in ("fails", "holds", "cleared", *WAYS_OUT)) >= 20, seen

"""What an operator can do to a run as it stands, and what will then happen. The Engine still checks each request."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.snapshot import stands
from phasegate.core.run import FINISHED, Operation, Run, Status
from phasegate.core.text import count
from phasegate.hosts.input_schemas import schema_of
from phasegate.nodes import going_back
from phasegate.nodes.blueprint import Blueprint

MOST_NAMED = 5


@dataclass(frozen=True)
class Action:
    name: str
    effects: list[str]
    """What will happen, in sentences."""
    options: list[dict[str, Any]] = field(default_factory=list)
    """What there is to choose from, such as the phases to go back to."""


def actions(row: Row, run: Run, blueprint: Blueprint | None) -> list[Action]:
    if blueprint is None or row.snapshot.erased:
        return []
    offered = (_resolve(row, run), _resume(row, run), _signal(run, blueprint), _back(row, run, blueprint))
    return [*filter(None, offered), *_as_staff(run), *filter(None, [_cancel(row, run)])]


def _resolve(row: Row, run: Run) -> Action | None:
    if not (unsettled := [each for each in run.operations if each.status in ("unknown", "pending")]):
        return None
    effects = [
        "Look the operation up at the provider first. Your word is taken on trust, unless the provider contradicts it.",
        "If it was made, it is recorded as done, and the run goes on.",
        "If it was not, it counts as declined, and the run goes on. It is not sent again.",
    ]
    deadlines = [each.deadline for each in unsettled if each.deadline and each.deadline > row.now]
    effects += ["An attempt could still land, so it is too early to say that it was not made."] * bool(deadlines)
    return Action("resolve", effects, [{"id": each.id, "description": each.description} for each in unsettled])


def _resume(row: Row, run: Run) -> Action | None:
    match run.status:
        case Status.ERROR:
            effect = f"The step that failed in {run.phase} is tried again now. No write is made twice."
        case Status.LIMIT_REACHED:
            effect = f"It goes on in {run.phase}, with a new turn's limits. A limit on the whole run stops it again."
        case Status.OUTCOME_UNKNOWN:
            effect = "The provider is asked about the write again. It is sent again only if that is known to be safe."
        case Status.WAITING:
            effect = "It looks again at what it is waiting for, and goes on only if that is over."
        case _ if row.due:
            effect = f"It is overdue, so it is taken up now, in {run.phase}."
        case _:
            return None
    return Action("resume", [effect])


def _signal(run: Run, blueprint: Blueprint) -> Action | None:
    waits = [phase for phase in blueprint.phases.values() if phase.traits.signal is not None]
    if not waits or run.status in FINISHED:
        return None
    effects = ["If the run is waiting for this signal, it goes on. Otherwise the signal is kept until it gets there."]
    waits.sort(key=lambda phase: phase.name != run.phase)
    return Action("signal", effects, [{"name": each.name, "schema": schema_of(each.traits.signal)} for each in waits])


def _back(row: Row, run: Run, blueprint: Blueprint) -> Action | None:
    entered = row.snapshot.entered
    phases = [name for name in run.visited if not going_back.objection(blueprint, row, name, entered[name], True)]
    phases = [name for name in phases if not blueprint.phases[name].traits.ends]
    if not phases or run.status in (Status.CANCELLED, Status.RUNNING):
        return None
    effects = ["The run gets the state that it had on entering that phase, and must pass every guard again."]
    return Action("back", [*effects, *_voided(run)], [{"phase": name} for name in reversed(phases)])


def _cancel(row: Row, run: Run) -> Action | None:
    if run.status in FINISHED:
        return None
    undone = row.snapshot.undoable
    ids = {each.id for each in undone}
    standing = [each for each in run.operations if stands(each) and each.id not in ids]
    effects = [f"The run stops for good, and {run.caller_id} is told so.", *_voided(run)]
    effects += ["A write that is on its way is settled first."] * row.snapshot.in_flight
    effects += ["Its unfinished children are cancelled too."] * row.snapshot.awaits_children
    effects += [f"This is undone, newest first: {_named(undone[::-1])}."] * bool(undone)
    effects += [f"This cannot be undone, and stands: {_named(standing)}."] * bool(standing)
    return Action("cancel", effects)


def _as_staff(run: Run) -> Iterator[Action]:
    if run.status is not Status.CANCELLED and not run.parent:
        effects = [f"{run.caller_id} sees your message in this conversation, without your id."]
        effects += ["Their replies then come to staff, until someone closes it."] * (run.status in FINISHED)
        effects += ["The run is listed as needing a person until then."] * (run.flagged_at is None)
        yield Action("answer", effects)
    if run.flagged_at is not None:
        effects = ["It leaves the list of runs that need a person. Its status stays as it is."]
        effects += [f"What {run.caller_id} writes from then on no longer goes to staff."] * bool(run.staff)
        yield Action("close", effects)


def _voided(run: Run) -> list[str]:
    return [] if run.approval is None else [f"The request that is waiting for {run.approval.role} becomes void."]


def _named(operations: Sequence[Operation]) -> str:
    more = [f"and {count(len(operations) - MOST_NAMED, 'more write')}"] * (len(operations) > MOST_NAMED)
    return "; ".join([*(each.description for each in operations[:MOST_NAMED]), *more])

"""Whether a stored run fits the workflow's code as it is now, after any upgrades."""

import asyncio
import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.snapshot import Snapshot, stands
from phasegate.core.errors import Incompatible
from phasegate.core.jsontext import jsonable
from phasegate.core.run import Status
from phasegate.core.text import explain
from phasegate.nodes import calling
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.proof import gaps
from phasegate.nodes.provider import UNDO

UPGRADE_SECONDS = 5  # an upgrade runs while the run's row is locked


@dataclass(frozen=True)
class Fit:
    """Where a run stands under this code."""

    phase: str
    state: dict[str, Any]
    upgraded: bool


async def fit(blueprint: Blueprint, row: Row) -> Fit:
    """Raises Incompatible, naming the change, if the run cannot go on. Nothing is written."""
    if row.version > blueprint.version:
        raise Incompatible(
            f"Run {row.id} is at version {row.version} of {row.workflow}, and this code is version "
            f"{blueprint.version}. Continue it with the newer code."
        )
    found = await _upgrade(blueprint, row)
    for misfit in _misfits(blueprint, row.snapshot, found):
        remedy = (
            "Correct the workflow's upgrade"
            if found.upgraded
            else f"Undo the change, or raise the version and add @flow.upgrade(from_version={row.version})"
        )
        raise Incompatible(f"Run {row.id} does not fit {row.workflow} as it is now: {misfit}. {remedy}.")
    return found


def adopt(found: Fit, snapshot: Snapshot, blueprint: Blueprint) -> None:
    """Bring a claimed run's snapshot up to this code, before its turn is opened."""
    snapshot.shape = blueprint.shape
    if found.upgraded:
        phase = blueprint.phases[found.phase]
        # A renamed wait keeps its place and its timer. A guard asks afresh, since upgrades clear what was passed.
        keeps_place = phase.kind == snapshot.visit.kind and not phase.is_guard
        snapshot.follow_upgrade(phase.name, phase.kind, found.state, keeps_place=keeps_place)


async def _upgrade(blueprint: Blueprint, row: Row) -> Fit:
    phase, state = row.snapshot.visit.phase, row.snapshot.state
    due = sorted(version for version in blueprint.upgrades if version >= row.version)
    for version in due:
        try:
            async with asyncio.timeout(UPGRADE_SECONDS):
                upgrade = partial(blueprint.upgrades[version], phase, copy.deepcopy(state))
                phase, state = await calling.run(upgrade, blocking=False)
            if not isinstance(phase, str) or not isinstance(state := jsonable(state), dict):
                raise TypeError("the phase must be a str, and the state a dict")
        except Exception as error:
            failed = f"The upgrade of run {row.id} from version {version} failed: {explain(error)}"
            raise Incompatible(f"{failed}. It must return (phase, state).") from None
    return Fit(phase, state, upgraded=bool(due))


def _misfits(blueprint: Blueprint, snapshot: Snapshot, found: Fit) -> Iterator[str]:
    phase, codec = blueprint.phases.get(found.phase), blueprint.codec
    if phase is None:
        yield f"it is in phase {found.phase!r}, which no longer exists"
        return
    if phase.kind != snapshot.visit.kind and not found.upgraded:
        yield f"its phase {phase.name!r} was of the kind {snapshot.visit.kind}, and is now of the kind {phase.kind}"
    try:
        kept = codec.dump(codec.load(found.state))
        for field in _dropped(found.state, kept, "state"):
            yield f"it holds a value in {field}, which no longer exists"
        yield from _lost_writes(blueprint, snapshot, found)
    except ValueError as error:
        yield f"its state is not valid ({error})"
    for request in snapshot.requests:
        gone = request.approval.phase not in blueprint.phases or request.field not in codec.model.model_fields
        if request.in_force and gone and not found.upgraded:
            yield f"it holds an approval from {request.approval.phase!r} for state.{request.field}; one is gone"
    if snapshot.awaits_children and phase.traits.starts is None:
        yield f"it is waiting for its children, and {phase.name!r} starts none"
    is_cancelled = snapshot.status is Status.CANCELLED or (snapshot.undoing is not None and snapshot.undoing.cancels)
    is_ending = is_cancelled or snapshot.closed is not None
    if (found.upgraded or snapshot.shape != blueprint.shape) and not is_ending:
        yield from _unproved(blueprint, snapshot, found)


def _lost_writes(blueprint: Blueprint, snapshot: Snapshot, found: Fit) -> Iterator[str]:
    """The writes that this code could not finish or undo. Raises ValueError for a payload that it cannot read."""
    own = blueprint.phases[found.phase].traits.provider
    for each in snapshot.unsettled if snapshot.in_flight else ():
        if (provider := blueprint.providers.get(each.phase) if each.undoes else own) is None:
            lack = f"{each.phase!r} is gone" if each.undoes else f"{found.phase!r} is not an effect"
            yield f"it has a write in flight, and {lack}"
        elif (provider.items is None) != (each.batch is None):
            yield f"it has a write in flight, and {provider.name!r} has gained or lost its `each`"
        else:
            provider.load(blueprint.codec, each.payload, found.state)
    for each in snapshot.undoable:
        if (undo := blueprint.providers.get(UNDO + each.phase)) is None:
            yield f"it may still need to undo a write of {each.phase!r}, which no longer has an undo"
        else:
            undo.load(blueprint.codec, each.payload, found.state)
    for name in sorted(snapshot.unfinished.keys() - {write.phase for write in blueprint.writes}):
        if _has_begun(snapshot, name):
            yield f"{name!r} has written part of a cover or a batch, and no longer exists"


def _has_begun(snapshot: Snapshot, effect: str) -> bool:
    """Whether the effect has written, or is writing, for a cover or a batch that is unfinished."""
    if (record := snapshot.unfinished.get(effect)) is None:
        return False
    own = [each for each in snapshot.since(record.first) if each.phase == effect]
    return bool(record.children) or any(stands(each) or not each.settled for each in own)


def _unproved(blueprint: Blueprint, snapshot: Snapshot, found: Fit) -> Iterator[str]:
    held = set() if found.upgraded else {(each.guard, each.field, each.effect) for each in snapshot.passes}
    is_sent = (snapshot.in_flight and snapshot.undoing is None) or snapshot.awaits_children
    for write in blueprint.writes:  # what was sent is never checked again
        if is_sent and write.phase == found.phase:
            held |= {(name, write.of, write.phase if blueprint.phases[name].covers else None) for name in write.guards}
        elif _has_begun(snapshot, write.phase) and not (snapshot.unfinished[write.phase].is_partial or found.upgraded):
            held |= {(name, write.of, write.phase) for name in write.guards}
    for gap in gaps(blueprint, found.phase, held, snapshot.completed):
        yield f"from where it stands, {gap}"


def _dropped(stored: object, kept: object, path: str) -> Iterator[str]:
    """Values that the state's model would silently forget."""
    if isinstance(stored, dict) and isinstance(kept, dict) and stored != kept:
        for name, value in stored.items():
            if name in kept:
                yield from _dropped(value, kept[name], f"{path}.{name}")
            elif value not in (None, "", [], {}):
                yield f"{path}.{name}"
    elif isinstance(stored, list) and isinstance(kept, list) and stored != kept:
        for place, (value, other) in enumerate(zip(stored, kept, strict=False)):
            yield from _dropped(value, other, f"{path}.{place}")

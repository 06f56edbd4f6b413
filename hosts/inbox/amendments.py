"""Says what an amendment would come to, before the approver makes it."""

import asyncio
from dataclasses import asdict
from typing import Any

from phasegate.checkpoints.snapshot import ApprovalRequest
from phasegate.core.errors import Conflict, Declined, InvalidInput
from phasegate.core.jsontext import dumps
from phasegate.core.paths import shortest_paths
from phasegate.core.text import MAX_REASON, clip, explain
from phasegate.engine.admission import MAX_DATA_CHARS
from phasegate.hosts.payloads.reader import SECONDS, PayloadReader
from phasegate.hosts.payloads.wording import changes
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.contract import Phase
from phasegate.nodes.step_context import StepContext


async def preview(reader: PayloadReader, request: ApprovalRequest, amend: object) -> dict[str, Any]:
    """The amended payload in words, what it changes, and what the run will do with it."""
    approval, field, blueprint = request.approval, request.field, reader.blueprint
    if blueprint is None or (phase := blueprint.phases.get(approval.phase)) is None or not phase.traits.amendable:
        raise Conflict(f"Approval {approval.id} cannot be amended. Approve it or reject it.")
    try:
        given = blueprint.codec.read(reader.row.snapshot.state | {field: amend}, names_first=True)
        _, state = blueprint.codec.store(given, [field])
        if amend is None or len(dumps(state[field])) > MAX_DATA_CHARS:
            raise ValueError(f"it must have from 1 to {MAX_DATA_CHARS:,} characters of JSON")
    except ValueError as error:
        raise InvalidInput(f"The amendment is not valid ({error}). Correct it.") from None
    before, after = [await reader.read(field, each, phase.name) for each in (approval.payload, state[field])]
    step = await reader.look()
    return {
        "after": asdict(after),
        "changes": changes(before.shown, after.shown),
        "next": await _next_guards(step, blueprint, phase, state, approval.requested_by),
        "objection": await _objection(step, reader, phase, state),
    }


async def _next_guards(
    step: StepContext, blueprint: Blueprint, amended: Phase, state: dict[str, Any], caller_id: str
) -> list[str]:
    """An amended payload has passed no guard, so people may be asked about it again."""
    field = amended.traits.payload
    start = next(edge.target for edge in amended.edges if edge.label == "amended")
    ahead = shortest_paths(start, lambda name: _onward(blueprint.phases[name]))
    required = {guard for write in blueprint.writes if write.of == field for guard in write.guards} | {amended.name}
    told = []
    for phase in (blueprint.phases[name] for name in ahead):
        if (consent := phase.describe().facts.consent) is None or consent.of != field:
            continue
        is_needed = await _is_needed(step, phase, state)
        will = "will" if is_needed and phase.name in required else "may"
        if consent.is_from_caller:
            told.append(f"{caller_id} {will} be asked to confirm the change.")
        elif phase is not amended:
            told += [f"It {will} also need the approval {phase.name!r}."] * (is_needed is not False)
        elif is_needed is False:
            told.append("As things stand, it is then allowed without this approval, and will not come back here.")
        else:
            told.append(f"It {will} come back to this inbox for approval. Amending does not approve it.")
    return told + ["It will not come back to this inbox."] * (amended.name not in ahead)


def _onward(phase: Phase) -> list[str]:
    return [] if phase.traits.ends or phase.traits.write else [edge.target for edge in phase.edges]


async def _is_needed(step: StepContext, phase: Phase, state: dict[str, Any]) -> bool | None:
    """None if the workflow cannot say."""
    try:
        async with asyncio.timeout(SECONDS):
            step.work.state.replace(state)
            return await phase.is_needed(step)
    except Exception:
        return None


async def _objection(step: StepContext, reader: PayloadReader, phase: Phase, state: dict[str, Any]) -> str | None:
    """What the effect's `check` would say now. It is only a warning, because the check is made again at the write."""
    field = str(phase.traits.payload)
    for effect in reader.effects(field, phase.name):
        if effect.check is None or effect.items is not None:
            continue
        try:
            async with asyncio.timeout(SECONDS):
                step.work.state.replace(state)
                reason = await step.call(effect.check, getattr(step.work.state.value, field), copy=True)
        except Exception as error:
            reason = explain(error) if isinstance(error, Declined) else None
        if reason and isinstance(reason, str):
            return clip(reason, MAX_REASON)
    return None

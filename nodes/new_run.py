"""The row and first events of a run that is about to be created."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel

from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.snapshot import Snapshot, Visit
from phasegate.checkpoints.tables import thread_of
from phasegate.checkpoints.work.family import NewRun
from phasegate.core import events
from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput
from phasegate.core.jsontext import digest
from phasegate.core.run import Event
from phasegate.core.text import MAX_NAME, did_you_mean
from phasegate.nodes.blueprint import Blueprint

RESERVED_ID = re.compile(r".*~[0-9a-f]{24}")
"""The ids of children and scheduled runs, which no caller may choose."""


def reserved_id(label: str, seed: str) -> str:
    """The seed makes operation ids, so the run's id must not give it away."""
    return f"{re.sub('[^A-Za-z0-9_.-]', '_', label)[-100:]}~{digest('id', seed)[:24]}"


def new_run(
    blueprint: Blueprint,
    run_id: str,
    caller: Caller,
    seed: str,
    state: dict[str, Any],
    message: events.Message | None = None,
    parent: Row | None = None,
) -> NewRun:
    start, now = blueprint.start, datetime.now(UTC)
    progress = blueprint.progress(start)
    above = [] if parent is None else [(parent.workflow, parent.snapshot.visit.phase), *parent.snapshot.ancestors]
    snapshot = Snapshot(
        format=2 if parent or blueprint.needs_format_2 else 1,
        shape=blueprint.shape,
        seed=seed,
        roles=sorted(caller.roles),
        state=state,
        visit=Visit(phase=start.name, kind=start.kind),
        progress=progress,
        entered={start.name: 0},
        ancestors=above,
    )
    shown = progress.model_dump() if progress else None
    started = events.Started(by=caller.id, version=blueprint.version, phase=start.name, state=state, progress=shown)
    entries: Sequence[events.Entry] = [started] if message is None else [started, message]
    journal = [Event(seq, 0, now, entry.kind, entry.stored()) for seq, entry in enumerate(entries, 1)]
    row = Row(
        thread=thread_of(caller.tenant, run_id),
        id=run_id,
        tenant=caller.tenant,
        caller_id=caller.id,
        workflow=blueprint.name,
        version=blueprint.version,
        phase=start.name,
        parent=parent.thread if parent else None,
        seq=len(journal),
        created_at=now,
        updated_at=now,
        now=now,
        text=snapshot.dump(),
    )
    row.snapshot = snapshot
    return row, journal


def first_state(blueprint: Blueprint, state: object) -> dict[str, Any]:
    model, codec = blueprint.codec.model, blueprint.codec
    wanted = model.__name__
    if not isinstance(state, model | Mapping | None) and not model.model_config.get("from_attributes"):
        raise InvalidInput(f"{blueprint.name} starts from a {wanted}, not a {type(state).__name__}.")
    if isinstance(state, Mapping) and (known := _keys_of(model)) is not None:
        for name in state.keys() - known:
            raise InvalidInput(f"{wanted} has no field {str(name)[:MAX_NAME]!r}.{did_you_mean(str(name), known)}")
    try:
        value = state if isinstance(state, model) else codec.read({} if state is None else state)
        return codec.store(value, codec.payloads)[1]
    except ValueError as error:
        raise InvalidInput(f"The state is not a valid {wanted} ({error}). Start the run with one that is.") from None


def _keys_of(model: type[BaseModel]) -> set[str] | None:
    """The keys that the model reads, so that a misspelt one is not silently dropped. None if it may take any."""
    validators = model.__pydantic_decorators__.model_validators.values()
    if model.model_config.get("extra") in ("allow", "ignore") or any(v.info.mode != "after" for v in validators):
        return None
    keys = set(model.model_fields)
    for field in model.model_fields.values():
        alias = field.validation_alias
        for choice in alias.choices if isinstance(alias, AliasChoices) else [alias] if alias else []:
            keys.add(str(choice.path[0]) if isinstance(choice, AliasPath) else choice)
    return keys

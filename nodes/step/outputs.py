"""What the workflow's own functions say about a run as a whole: its output, and the values that it is found by."""

import asyncio

from phasegate.checkpoints import index
from phasegate.checkpoints.work.codec import MAX_STATE_CHARS
from phasegate.checkpoints.work.position import Position
from phasegate.core.errors import WorkflowError, log
from phasegate.core.jsontext import dumps, jsonable
from phasegate.nodes.step.turn import Turn

GRACE_SECONDS = 5  # for the reply and output of a turn that has used all its time


def with_grace(turn: Turn) -> float:
    return max(turn.step.seconds_left, GRACE_SECONDS)


async def update(turn: Turn) -> None:
    if turn.blueprint.output is not None and turn.work.misfit is None:
        async with asyncio.timeout(with_grace(turn)):
            output = jsonable(await turn.step.call(turn.blueprint.output, copy=True, may_yield=True))
        if len(dumps(output)) > MAX_STATE_CHARS:
            raise WorkflowError(f"The workflow's output is over {MAX_STATE_CHARS:,} characters of JSON. Return less.")
        turn.work.set_output(output)
    await update_index(turn)


async def try_to_update(turn: Turn) -> None:
    """A stop keeps its partial output, but the failure that it reports is the first one."""
    try:
        await update(turn)
    except Exception as error:
        log.warning("Run %s kept its earlier output after %s.", turn.work.row.id, type(error).__name__)


async def update_index(turn: Turn) -> None:
    if turn.blueprint.index is None or turn.work.misfit is not None:
        return
    try:
        async with asyncio.timeout(with_grace(turn)):
            given = await turn.step.call(turn.blueprint.index, copy=True)
    except (AttributeError, LookupError, TypeError) as error:  # as it does until the state has what it reads
        log.info("Run %s has nothing new to index: %s.", turn.work.row.id, type(error).__name__)
        return
    try:
        Position(turn.work).set_index(index.entries({} if given is None else given))
    except ValueError as error:
        raise WorkflowError(f"What the workflow's `index` gave cannot be stored: {error}.") from None

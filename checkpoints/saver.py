"""The LangGraph checkpointer. A run's checkpoint goes out with its step's fenced commit."""

import json
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from typing import Any, cast
from uuid import UUID

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_metadata,
    writes_sort_key,
)
from sqlalchemy import RowMapping, delete, select

from phasegate.checkpoints import journal, runs
from phasegate.checkpoints.database import Database
from phasegate.checkpoints.tables import checkpoint_writes as writes_table
from phasegate.checkpoints.tables import checkpoints
from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.core.errors import NotAllowed
from phasegate.core.jsontext import dumps, jsonable

WORK = "__phasegate_work"  # LangGraph keeps keys with this prefix out of a checkpoint's metadata
_PAGE = 100


class Saver(BaseCheckpointSaver[int]):
    """Threads that are not runs are saved as by any checkpointer, unfenced. Their values must be JSON."""

    def __init__(self, db: Database) -> None:
        super().__init__()
        self._db = db

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        given = config["configurable"]
        thread, namespace = str(given["thread_id"]), given.get("checkpoint_ns", "")
        work: UnitOfWork | None = given.get(WORK)
        if work is None:
            await self._refuse_runs(thread)
            data = dumps(jsonable([checkpoint, get_checkpoint_metadata(config, metadata)]))
            row = {
                "thread": thread,
                "namespace": namespace,
                "id": checkpoint["id"],
                "parent": given.get("checkpoint_id"),
            }
            new = self._db.insert(checkpoints).values(**row, data=data)
            await self._db.write(new.on_conflict_do_update(index_elements=checkpoints.primary_key, set_={"data": data}))
        elif (step := work.staged_step) is not None:  # the checkpoints before a turn's first step say nothing new
            before = work.checkpoint_before
            await work.commit_step(None if before is None else _of_step(step, before, checkpoint, work.staged_pieces))
        return _address(thread, namespace, checkpoint["id"])

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        given = config["configurable"]
        if WORK in given:  # a step has one task, so there is no partial work to keep
            return
        thread = str(given["thread_id"])
        await self._refuse_runs(thread)
        task = {"thread": thread, "namespace": given.get("checkpoint_ns", ""), "checkpoint": given["checkpoint_id"]}
        async with self._db.transaction() as connection:
            for position, (channel, value) in enumerate(writes):
                content = {"channel": channel, "data": dumps(jsonable(value)), "path": task_path}
                new = self._db.insert(writes_table).values(
                    **task, **content, task=task_id, position=WRITES_IDX_MAP.get(channel, position)
                )
                await connection.execute(
                    new.on_conflict_do_update(index_elements=writes_table.primary_key, set_=content)
                    if channel in WRITES_IDX_MAP
                    else new.on_conflict_do_nothing()
                )

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        given = config["configurable"]
        if WORK in given:  # every turn enters at START, with the run's own row
            return None
        latest = [found async for found in self.alist({"configurable": {"checkpoint_ns": "", **given}}, limit=1)]
        return latest[0] if latest else None

    async def alist(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> AsyncIterator[CheckpointTuple]:
        given = (config or {}).get("configurable", {})
        query = select(checkpoints).order_by(checkpoints.c.id.desc(), checkpoints.c.thread, checkpoints.c.namespace)
        for column, name in (("thread", "thread_id"), ("namespace", "checkpoint_ns"), ("id", "checkpoint_id")):
            if given.get(name) is not None:
                query = query.where(checkpoints.c[column] == str(given[name]))
        if before is not None:
            query = query.where(checkpoints.c.id < before["configurable"]["checkpoint_id"])
        size, read, yielded = _PAGE if filter or limit is None else min(limit, _PAGE), 0, 0
        while yielded != limit and (page := await self._db.read(query.limit(size).offset(read))):
            read += len(page)
            for row in page:
                checkpoint, metadata = json.loads(row["data"])
                if yielded != limit and all(metadata.get(name) == value for name, value in (filter or {}).items()):
                    yielded += 1
                    yield await self._complete(row, checkpoint, metadata)

    async def adelete_thread(self, thread_id: str) -> None:
        await self._refuse_runs(str(thread_id))
        async with self._db.transaction() as connection:
            for table in (checkpoints, writes_table):
                await connection.execute(delete(table).where(table.c.thread == str(thread_id)))

    async def _complete(self, row: RowMapping, checkpoint: Checkpoint, metadata: CheckpointMetadata) -> CheckpointTuple:
        thread, namespace = row["thread"], row["namespace"]
        if "pieces" in checkpoint:
            async with self._db.connect() as connection:
                await journal.restore_state(self._db, connection, thread, cast("dict[str, Any]", checkpoint))
        query = select(writes_table).filter_by(thread=thread, namespace=namespace, checkpoint=row["id"])
        found = sorted(await self._db.read(query), key=lambda w: writes_sort_key(w["path"], w["task"], w["position"]))
        return CheckpointTuple(
            _address(thread, namespace, row["id"]),
            checkpoint,
            metadata,
            _address(thread, namespace, row["parent"]) if row["parent"] else None,
            [(write["task"], write["channel"], json.loads(write["data"])) for write in found],
        )

    async def _refuse_runs(self, thread: str) -> None:
        if await runs.find(self._db, thread):
            raise NotAllowed(f"{thread} is a run, which only an Engine may change. Use `send`, `resume` or `back`.")


class BlockingReader(Saver):
    """Adds the blocking methods that `get_state` and `get_state_history` call. `collect` runs an async iterator."""

    def __init__(
        self, db: Database, collect: Callable[[AsyncIterator[CheckpointTuple]], Sequence[CheckpointTuple]]
    ) -> None:
        super().__init__(db)
        self._collect = collect

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return next(self.list({"configurable": {"checkpoint_ns": "", **config["configurable"]}}, limit=1), None)

    def list(self, config: RunnableConfig | None, **options: Any) -> Iterator[CheckpointTuple]:
        return iter(self._collect(self.alist(config, **options)))


def _of_step(step: int, before: int, checkpoint: Checkpoint, pieces: str | None) -> dict[str, str | None]:
    """Numbered by step, since LangGraph's own ids follow the clocks of whichever machines ran the steps."""
    values, own_id = checkpoint["channel_values"], str(UUID(int=step))
    whole = {**checkpoint, "id": own_id, "channel_versions": dict.fromkeys(values, step), "versions_seen": {}}
    if pieces is not None:
        whole |= {"channel_values": {**values, "state": None}, "pieces": pieces}
    data = dumps([whole | {"updated_channels": None}, {"source": "loop", "step": step, "parents": {}}])
    return {"id": own_id, "parent": str(UUID(int=before)) if before > 0 else None, "data": data}


def _address(thread: str, namespace: str, checkpoint_id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread, "checkpoint_ns": namespace, "checkpoint_id": checkpoint_id}}

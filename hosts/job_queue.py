"""Receives wake-up jobs from the queue, by running Procrastinate's worker on the engine's own connections."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

import psycopg
from procrastinate import App, JobContext
from procrastinate.connector import BaseAsyncConnector, Notify
from psycopg import sql

from phasegate.checkpoints import listening
from phasegate.checkpoints.database import Disconnected
from phasegate.engine.queue import Queue, queue_name
from phasegate.engine.workflow import Workflow

VERSIONS_LISTENED_TO = 10  # We listen for this many versions of a workflow. The sweep finds runs of older ones.


class Jobs:
    def __init__(
        self,
        queue: Queue,
        workflows: Iterable[Workflow[Any, Any]],
        wake: Callable[[str | None, str, datetime | None], Awaitable[None]],
    ) -> None:
        self._db, self._app = queue.db, App(connector=_Connector(queue))

        @self._app.task(name="phasegate.wake", pass_context=True)
        async def hand_over(context: JobContext, tenant: str | None, run_id: str) -> None:
            await wake(tenant, run_id, context.job.scheduled_at)

        self._queues = [
            queue_name(flow.name, version)
            for flow in workflows
            for version in range(1, flow.version + 1)[-VERSIONS_LISTENED_TO:]
        ]

    async def serve(self) -> None:
        """Take jobs until this is cancelled or the database fails."""
        listens = await listening.can_listen(self._db)
        await self._app.run_worker_async(
            queues=self._queues,
            concurrency=1,  # A job only passes its run to the Worker, which limits how many run at once.
            listen_notify=listens,
            fetch_job_polling_interval=1 if listens else 0.1,
            abort_job_polling_interval=86_400,  # Nothing ever aborts these jobs.
            shutdown_graceful_timeout=0,
            delete_jobs="always",
            install_signal_handlers=False,
        )

    async def retry_stalled(self) -> None:
        for job in await self._app.job_manager.get_stalled_jobs(task_name="phasegate.wake"):
            await self._app.job_manager.retry_job(job)


class _Connector(BaseAsyncConnector):
    """Lets Procrastinate use the engine's connections.

    Its own connector needs a second pool, relies on connection state to find a schema, and gives up when the database
    restarts.
    """

    def __init__(self, queue: Queue) -> None:
        self._queue = queue

    async def execute_query_all_async(self, query: str, **arguments: Any) -> list[dict[str, Any]]:
        async with self._queue.connect() as connection:
            return [dict(row) for row in (await connection.exec_driver_sql(query, arguments)).mappings()]

    async def execute_query_one_async(self, query: str, **arguments: Any) -> dict[str, Any]:
        return (await self.execute_query_all_async(query, **arguments))[0]

    async def execute_query_async(self, query: str, **arguments: Any) -> None:
        # These are heartbeats and acknowledgements. At worst, losing one makes a job run twice.
        with suppress(Disconnected):
            await self.execute_query_all_async(query, **arguments)

    async def listen_notify(self, on_notification: Notify, channels: Iterable[str]) -> None:
        while True:
            with suppress(psycopg.OperationalError):
                async with await listening.own_connection(self._queue.db) as connection:
                    for channel in channels:
                        await connection.execute(sql.SQL("LISTEN {}").format(sql.Identifier(channel)))
                    async for notice in connection.notifies():
                        await on_notification(channel=notice.channel, payload=notice.payload)
            await asyncio.sleep(1)

"""Runs the server of `phasegate serve`, in this process or in one that a reload can replace."""

import logging
import os
import socket
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING

from phasegate.core.caller import Caller
from phasegate.core.errors import PhasegateError
from phasegate.core.text import explain
from phasegate.hosts import local_server
from phasegate.hosts.cli.commands import wait
from phasegate.hosts.cli.exit_codes import PlainLog
from phasegate.hosts.cli.invocation import Invocation
from phasegate.hosts.cli.reloading import Report, source_folders

if TYPE_CHECKING:
    from phasegate.engine.engine import Engine


@dataclass(frozen=True)
class Demo:
    """What stays the same across reloads, so that the printed links go on working."""

    listener: socket.socket
    config: Path | None
    customer: Caller
    customer_token: str
    approver: str
    approver_token: str
    operator_token: str

    @asynccontextmanager
    async def server(self, cli: Invocation) -> AsyncIterator[local_server.Server]:
        from phasegate.hosts.http.demo import demo_app
        from phasegate.hosts.worker import Worker

        link = cli.settings.notify_link or local_server.address(self.listener)
        cli.settings = cli.settings.model_copy(update={"notify_link": link})
        async with AsyncExitStack() as stack:
            engine = await open_quietly(cli, stack)
            tokens, staff = local_server.Tokens(), Caller(self.approver, tenant=self.customer.tenant)
            tokens.issue(self.customer, self.customer_token)
            tokens.issue(staff, self.approver_token)
            tokens.issue(Caller.operator(staff.id, tenant=staff.tenant), self.operator_token)
            async with Worker(engine):
                yield local_server.Server(demo_app(engine, tokens, staff, opens_inputs=bool(cli.settings.app)))

    def run_as_child(self, parent: Connection) -> None:
        """Serve until the parent closes the pipe or dies. Tell it first whether the user's code could be loaded."""
        if sys.platform != "win32":
            os.setpgrp()  # Ctrl-C is then the parent's alone. Uvicorn would take it as a second order to stop.
        cli = Invocation(config=self.config)
        logging.lastResort = PlainLog(cli.err)
        try:
            wait(self._serve_for(parent, cli))
        except Exception as error:
            failure = error if isinstance(error, PhasegateError) else PhasegateError(explain(error))
            kind = next(each for each in type(failure).__mro__ if each.__module__ == PhasegateError.__module__)
            with suppress(OSError):
                parent.send(Report(source_folders(), kind(str(failure))))

    async def _serve_for(self, parent: Connection, cli: Invocation) -> None:
        def stop_with_parent() -> None:
            with suppress(EOFError, OSError):
                parent.recv()
            server.should_exit = True

        async with self.server(cli) as server:
            parent.send(Report(source_folders()))
            threading.Thread(target=stop_with_parent, daemon=True).start()
            with server.stopping_on_signals():
                await server.serve([self.listener])


async def open_quietly(cli: Invocation, stack: AsyncExitStack, only: list[str] | None = None) -> "Engine":
    from phasegate.hosts.app import open_engine
    from phasegate.hosts.cli.progress import Indexing

    with redirect_stdout(sys.stderr), Indexing(cli.err) as progress:  # The user's module may print when it is imported.
        return await stack.enter_async_context(open_engine(cli.settings, only, progress=progress))

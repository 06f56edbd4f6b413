"""Keeps a session open with an MCP server, and replaces it when the server has gone away."""

import asyncio
import importlib
import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from phasegate.core.errors import ToolError, WorkflowError
from phasegate.core.text import listed
from phasegate.gating.tool_values import ToolOutput
from phasegate.nodes.tools.mcp_results import read_result

if TYPE_CHECKING:
    from mcp import Client

_MOST_PAGES = 50


@dataclass
class _Session:
    task: asyncio.Task[None]  # The SDK needs a client to be opened and closed by the same task.
    client: "asyncio.Future[Client]"
    users: int = 0
    is_lost: bool = False


@dataclass(eq=False)
class Connection:
    """One session with the server for each event loop, opened when it is first needed."""

    command: Sequence[str]
    env: Mapping[str, str] | None = field(repr=False)
    url: str | None = field(repr=False)
    headers: Mapping[str, str] | None = field(repr=False)
    _sessions: WeakKeyDictionary[asyncio.AbstractEventLoop, _Session] = field(default_factory=WeakKeyDictionary)

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolOutput:
        async with self._client() as client:
            from mcp import MCPError
            from mcp.types import INVALID_PARAMS

            try:
                return read_result(await client.call_tool(name, arguments))
            except MCPError as error:
                if error.code == INVALID_PARAMS and not _is_lost(error):  # The model can correct its arguments.
                    raise ToolError(error.message) from None
                raise

    async def describe(self, name: str) -> tuple[str, dict[str, Any]]:
        """Return a tool's description and schema. A server that dies while it lists its tools gets a second try."""
        try:
            return await self._describe(name)
        except Exception as error:
            if not _is_lost(error):
                raise
        return await self._describe(name)

    async def close(self) -> None:
        if session := self._sessions.pop(asyncio.get_running_loop(), None):
            await _end(session)

    async def _describe(self, name: str) -> tuple[str, dict[str, Any]]:
        cursor, seen = None, []
        async with self._client() as client:
            for _ in range(_MOST_PAGES):
                page = await client.list_tools(cursor=cursor)
                for tool in page.tools:
                    if tool.name == name:
                        return tool.description or "", tool.input_schema
                    seen.append(tool.name)
                if not (cursor := page.next_cursor):
                    break
        raise WorkflowError(f"The MCP server has no tool {name!r}. It has {listed(seen[:30])}.")

    @asynccontextmanager
    async def _client(self) -> AsyncIterator["Client"]:
        """Lend the session's client. A lost session is closed only once every call that shares it has ended."""
        loop = asyncio.get_running_loop()
        if (session := self._sessions.get(loop)) is None or session.task.done() or session.is_lost:
            client: asyncio.Future[Client] = loop.create_future()
            session = self._sessions[loop] = _Session(loop.create_task(self._serve(client)), client)
        session.users += 1
        try:
            yield await asyncio.shield(session.client)
        except Exception as error:
            session.is_lost |= _is_lost(error)
            raise
        finally:
            session.users -= 1
            if session.is_lost and not session.users:
                await _end(session)

    async def _serve(self, ready: "asyncio.Future[Client]") -> None:
        try:
            # Importing the SDK takes a second, which would hold up the heartbeats of leases.
            mcp = await asyncio.to_thread(importlib.import_module, "mcp")
            async with AsyncExitStack() as stack:
                # The SDK's check of results reads patterns as Python's, and so fails on some valid schemas.
                client = mcp.Client(await self._transport(stack), validate_tool_results=False)
                ready.set_result(await stack.enter_async_context(client))
                await asyncio.Event().wait()
        except BaseException as error:
            if not ready.done():
                ready.set_exception(error if isinstance(error, Exception) else ConnectionError("It was closed."))
                ready.exception()  # This marks it as seen, since whoever waited for it may have given up.

    async def _transport(self, stack: AsyncExitStack) -> Any:
        import httpx2
        from mcp.client.stdio import StdioServerParameters, stdio_client
        from mcp.client.streamable_http import streamable_http_client

        if self.url:
            http = httpx2.AsyncClient(headers=self.headers, timeout=httpx2.Timeout(30, read=300))
            await stack.enter_async_context(http)
            return streamable_http_client(self.url, http_client=http, keep_open_on_network_error=True)
        program, *arguments = self.command
        started = StdioServerParameters(command=program, args=arguments, env=dict(self.env or {}))
        return stdio_client(started, errlog=stack.enter_context(Path(os.devnull).open("w")))  # noqa: ASYNC230


def _is_lost(error: Exception) -> bool:
    """Whether an error means that the session is gone, as against one request having failed."""
    from mcp import ConnectionClosedError, MCPError, SessionNotFoundError
    from mcp.types import CONNECTION_CLOSED, INVALID_REQUEST

    # Some servers answer a forgotten session with status 400 and one of these codes, instead of the 404 of the spec.
    is_forgotten = isinstance(error, MCPError) and error.code in (CONNECTION_CLOSED, INVALID_REQUEST)
    return is_forgotten or isinstance(error, ConnectionClosedError | SessionNotFoundError)


async def _end(session: _Session) -> None:
    session.task.cancel()
    await asyncio.wait([session.task])

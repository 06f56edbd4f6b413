"""Tools on an MCP server."""

import asyncio
import importlib
import os
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from phasegate.core.errors import InvalidInput, ToolError, WorkflowError
from phasegate.core.text import listed
from phasegate.gating.schemas import simplify
from phasegate.gating.tools import Tool, When
from phasegate.nodes.tools.foreign import ForeignTool

if TYPE_CHECKING:
    from mcp import Client

_MOST_PAGES = 50


@dataclass(frozen=True)
class _Session:
    task: asyncio.Task[None]  # a client must be opened and closed by one task
    client: "asyncio.Future[Client]"


class McpServer:
    """A server started by `command`, or reached at `url`. It is contacted when one of its tools is first needed.

    Name only tools that are safe to repeat: a write belongs in an effect.
    """

    def __init__(
        self,
        *,
        command: Sequence[str] | None = None,
        env: Mapping[str, str] | None = None,
        url: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        if bool(command) == bool(url) or isinstance(command, str):
            raise InvalidInput(
                'Give an McpServer either `url`, or `command` as a list such as ["python", "server.py"].'
            )
        self._connection = _Connection(command or (), env, url, headers)

    def tool(self, name: str, *, timeout: float = 30, retries: int = 1, when: When | None = None) -> Tool[Any, str]:
        """One of the server's tools. Its result is the text that it returns."""
        options: dict[str, Any] = {"timeout": timeout, "retries": retries, "when": when, "server": self._connection}
        return _McpTool(name=name, description="", invoke=partial(self._connection.call, name), **options)


@dataclass(eq=False)
class _Connection:
    """One session with the server for each event loop, opened when it is first needed."""

    command: Sequence[str]
    env: Mapping[str, str] | None = field(repr=False)
    url: str | None = field(repr=False)
    headers: Mapping[str, str] | None = field(repr=False)
    _sessions: WeakKeyDictionary[asyncio.AbstractEventLoop, _Session] = field(default_factory=WeakKeyDictionary)

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        client = await self._client()
        try:
            result = await client.call_tool(name, arguments)
        except Exception:
            await self.close()  # the server may have died, so a retry starts afresh
            raise
        text = "\n".join(part.text for part in result.content if part.type == "text")
        if result.is_error:
            raise ToolError(text)
        return text

    async def describe(self, name: str) -> tuple[str, dict[str, Any]]:
        client, cursor, seen = await self._client(), None, []
        for _ in range(_MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            for tool in page.tools:
                if tool.name == name:
                    return tool.description or "", tool.input_schema
                seen.append(tool.name)
            if not (cursor := page.next_cursor):
                break
        raise WorkflowError(f"The MCP server has no tool {name!r}. It has {listed(seen[:30])}.")

    async def _client(self) -> "Client":
        loop = asyncio.get_running_loop()
        if (session := self._sessions.get(loop)) is None or session.task.done():
            client: asyncio.Future[Client] = loop.create_future()
            session = self._sessions[loop] = _Session(loop.create_task(self._serve(client)), client)
        return await asyncio.shield(session.client)

    async def _serve(self, ready: "asyncio.Future[Client]") -> None:
        try:
            mcp = await asyncio.to_thread(importlib.import_module, "mcp")  # a second's work, which would stall leases
            async with AsyncExitStack() as stack:
                ready.set_result(await stack.enter_async_context(mcp.Client(await self._transport(stack))))
                await asyncio.Event().wait()
        except BaseException as error:
            if not ready.done():
                ready.set_exception(error if isinstance(error, Exception) else ConnectionError("It was closed."))
                ready.exception()  # whoever waited for it may have given up

    async def _transport(self, stack: AsyncExitStack) -> Any:
        import httpx2
        from mcp.client.stdio import StdioServerParameters, stdio_client
        from mcp.client.streamable_http import streamable_http_client

        if self.url:
            http = httpx2.AsyncClient(headers=self.headers, timeout=httpx2.Timeout(30, read=300))
            return streamable_http_client(self.url, http_client=await stack.enter_async_context(http))
        program, *arguments = self.command
        started = StdioServerParameters(command=program, args=arguments, env=dict(self.env or {}))
        return stdio_client(started, errlog=stack.enter_context(Path(os.devnull).open("w")))  # noqa: ASYNC230

    async def close(self) -> None:
        if session := self._sessions.pop(asyncio.get_running_loop(), None):
            session.task.cancel()
            await asyncio.wait([session.task])


@dataclass(eq=False, kw_only=True)
class _McpTool(ForeignTool):
    server: _Connection = field(repr=False)
    is_remote: bool = True

    async def load(self, seconds: float) -> None:
        async with asyncio.timeout(seconds):
            self.description, schema = await self.server.describe(self.name)
        self.schema = simplify(schema)

    async def close(self) -> None:
        await self.server.close()

"""Tools on an MCP server."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from phasegate.core.errors import InvalidInput, WorkflowError
from phasegate.core.text import MAX_NAME, is_name
from phasegate.gating.tools import Tool, When, name_for_models
from phasegate.nodes.tools.foreign import ForeignTool
from phasegate.nodes.tools.mcp_connection import Connection


class McpServer:
    """An MCP server whose tools a model phase may use. It is contacted when one of them is first needed.

    Use only tools that are safe to repeat. A write belongs in an effect.

    Args:
        command: The program that runs the server on stdio, and its arguments, such as `["python", "server.py"]`.
        env: Environment variables for `command`. Of this process's own, it gets only a few, such as PATH and HOME.
        url: The address of a server that speaks streamable HTTP.
        headers: The headers to send to `url`, such as `Authorization`.

    Raises:
        InvalidInput: If neither or both of `command` and `url` are given, or if `command` is a string.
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
        self._connection = Connection(command or (), env, url, headers)

    def tool(self, name: str, *, timeout: float = 30, retries: int = 1, when: When | None = None) -> Tool[Any, str]:
        """Return one of the server's tools, to list in a model phase's `tools`.

        A call's value is the text that the tool returns, including that of embedded resources. Its structured
        content is the result's `artifact`. While the server is down, the phase goes on without the tool.

        Args:
            name: The tool's name on the server. Providers allow only letters, digits, `_` and `-`, so the model
                sees `orders.search` as `orders__search`.
            timeout: The most seconds that a call may take, including its retries.
            retries: How many times to repeat a call that gets no result, from 0 to 10.
            when: A function of the context. While it returns False, the tool is neither shown nor run.

        Raises:
            WorkflowError: If the name is empty, or `timeout` or `retries` is out of range.
        """
        if not is_name(name):
            raise WorkflowError(f"An MCP tool needs a name of 1 to {MAX_NAME} printable characters.")
        return _McpTool(
            name=name_for_models(name),
            description="",
            timeout=timeout,
            retries=retries,
            when=when,
            invoke=partial(self._connection.call, name),
            name_on_server=name,
            server=self._connection,
        )


@dataclass(eq=False, kw_only=True)
class _McpTool(ForeignTool):
    name_on_server: str
    server: Connection = field(repr=False)
    is_remote: bool = True

    async def load(self, seconds: float) -> None:
        async with asyncio.timeout(seconds):
            self.description, schema = await self.server.describe(self.name_on_server)
        self.set_schema(schema)

    async def close(self) -> None:
        await self.server.close()

"""A loopback relay in front of Postgres, which can cut its connections or swallow the answer to a commit."""

import asyncio
import re
from collections.abc import Callable
from typing import Self

_WRITE = re.compile(rb"INSERT INTO (phasegate|shop)_")
_PAYMENT = re.compile(rb"(UPDATE|INSERT INTO) phasegate_operations|INSERT INTO shop_writes")
_PREPARED = re.compile(rb"(_pg3_\d+)\0([A-Z][^\0]+)")  # the name that psycopg gives a statement, and its text
_NAMED = re.compile(rb"\0(_pg3_\d+)\0")
_IDLE = b"Z\0\0\0\5I"  # ReadyForQuery, outside any transaction
_UNDONE = re.compile(rb"ROLLBACK\0|SERROR\0")


class Relay:
    """`loses` is asked about each commit that has landed, and is told whether it was part of a payment."""

    def __init__(self, port: int, loses: Callable[[bool], bool]) -> None:
        self._port, self._loses = port, loses
        self._ends: set[_End] = set()

    async def __aenter__(self) -> Self:
        self._server = await asyncio.get_running_loop().create_server(lambda: _Client(self), "127.0.0.1", 0)
        port = self._server.sockets[0].getsockname()[1]
        self.url = f"postgresql://postgres@127.0.0.1:{port}/postgres?sslmode=disable"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        self.cut()

    def cut(self) -> bool:
        """False if there was nothing to cut."""
        ends = list(self._ends)
        for end in ends:
            end.transport.abort()
        return bool(ends)


class _End(asyncio.Protocol):
    def __init__(self, relay: Relay, peer: "_End | None" = None) -> None:
        self.relay, self.peer = relay, peer

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport = transport
        self.relay._ends.add(self)

    def connection_lost(self, _: Exception | None) -> None:
        self.relay._ends.discard(self)
        if self.peer is not None:
            self.peer.transport.close()


class _Client(_End):
    sent = b""
    """Since its last transaction ended."""

    def connection_made(self, transport: asyncio.Transport) -> None:
        super().connection_made(transport)
        transport.pause_reading()
        self._prepared: dict[bytes, bytes] = {}
        self._dialling = asyncio.create_task(self._dial())

    async def _dial(self) -> None:
        connect = asyncio.get_running_loop().create_connection
        try:
            server, self.peer = await connect(lambda: _Server(self.relay, self), "127.0.0.1", self.relay._port)
        except OSError:
            self.transport.abort()
            return
        if self.transport.is_closing():
            server.abort()
        self.transport.resume_reading()

    def data_received(self, data: bytes) -> None:
        self._prepared.update(_PREPARED.findall(data))
        self.sent += data + b"".join(self._prepared.get(name, b"") for name in _NAMED.findall(data))
        self.peer.transport.write(data)


class _Server(_End):
    def data_received(self, data: bytes) -> None:
        if data.endswith(_IDLE):
            sent, self.peer.sent = self.peer.sent, b""
            if _WRITE.search(sent) and not _UNDONE.search(data) and self.relay._loses(bool(_PAYMENT.search(sent))):
                self.transport.abort()
                return
        self.peer.transport.write(data)

"""The agency's provider and its books, on a local socket. It takes a repeated operation id as the same write."""

import asyncio
import json
import os
import random
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any, Self

from benchmarks.faults.agency.plan import FAULTS, Errand
from benchmarks.faults.plan import CALL_SECONDS
from phasegate import Declined, Receipt

PENDING_SECONDS = 1


@dataclass
class Entry:
    """One write, or one undo."""

    id: str
    effect: str
    line: dict
    sent_at: list[float]
    """When each attempt left its process. All the processes share the monotonic clock."""
    status: str = "unseen"  # then pending, made or refused
    decided_at: float | None = None
    afterthought: str | None = None
    """Set if the bank changed its status once its run had ended: "bounced", or "made after all"."""

    @property
    def errand(self) -> str:
        return self.line["ref"].partition("/")[0]

    @property
    def was_made(self) -> bool:
        """As far as its run could know."""
        return self.afterthought == "bounced" or (self.status == "made" and self.afterthought is None)


class Bank:
    def __init__(self, socket: Path, rng: random.Random) -> None:
        self.socket, self._rng = socket, rng
        self.errands: dict[str, Errand] = {}
        self.ledger: dict[str, Entry] = {}
        self.books: set[str] = set()
        self.strangers: list[str] = []
        """Writes that no run made."""
        self.senders: set[int] = set()
        self.struck: Counter[str] = Counter()
        self.before_answering: Callable[[int], Awaitable[None]] = lambda pid: asyncio.sleep(0)
        self._unreadable: set[str] = set()

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_unix_server(self._serve, self.socket, backlog=2_000)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()

    def think_again(self, entry: Entry) -> None:
        entry.status, entry.afterthought = ("refused", "bounced") if entry.was_made else ("made", "made after all")

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError):
            verb, given = json.loads(await reader.readuntil())
            writer.write(json.dumps(await getattr(self, f"_{verb}")(**given)).encode())
        writer.close()

    async def _send(self, id: str, effect: str, line: dict, at: float, pid: int) -> str:
        entry = self.ledger.setdefault(id, Entry(id, effect, line, []))
        entry.sent_at.append(at)
        self.senders.add(pid)
        fault = None if len(entry.sent_at) > 1 else self._fault_for(entry)
        if fault == "dropped":
            raise ConnectionError
        if fault == "paid late":  # once the client has given up
            await asyncio.sleep(CALL_SECONDS + 0.5)
        if fault == "pending":
            entry.status = "pending"
            asyncio.get_running_loop().call_later(PENDING_SECONDS, self._decide, entry, "made")
        elif entry.status == "unseen":
            self._decide(entry, "refused" if fault == "declined" else "made")
        await self.before_answering(pid)
        if fault == "lost reply, failed lookup":
            self._unreadable.add(id)
        if fault and fault.startswith("lost reply"):
            raise ConnectionError
        return entry.status

    def _fault_for(self, entry: Entry) -> str:
        is_planned = entry.effect in self.errands[entry.errand].declined
        fault = "declined" if is_planned else self._rng.choices([*FAULTS], [*FAULTS.values()])[0]
        self.struck[fault] += 1
        return fault

    def _decide(self, entry: Entry, status: str) -> None:
        entry.status, entry.decided_at = status, monotonic()

    async def _find(self, id: str) -> str:
        if id in self._unreadable:
            self._unreadable.remove(id)
            raise ConnectionError
        return self.ledger[id].status if id in self.ledger else "unseen"

    async def _book(self, id: str, stands: bool) -> None:
        (self.books.add if stands else self.books.discard)(id)

    async def _list(self) -> list[str]:
        return [*self.strangers, *(each.id for each in self.ledger.values() if each.status == "made")]


@dataclass
class Teller:
    """The bank, as a workflow's deps."""

    socket: Path

    async def send(self, id: str, effect: str, line: dict) -> Receipt:
        return _receipt(id, await self._ask("send", id=id, effect=effect, line=line, at=monotonic(), pid=os.getpid()))

    async def find(self, id: str) -> Receipt | None:
        return None if (status := await self._ask("find", id=id)) == "unseen" else _receipt(id, status)

    async def book(self, id: str, *, stands: bool) -> None:
        await self._ask("book", id=id, stands=stands)

    async def receipts(self) -> list[Receipt]:
        return [_receipt(id, "made") for id in await self._ask("list")]

    async def _ask(self, verb: str, **given: object) -> Any:
        reader, writer = await asyncio.open_unix_connection(self.socket)
        try:
            writer.write(json.dumps([verb, given]).encode() + b"\n")
            if not (answer := await reader.read()):
                raise ConnectionError("The bank did not answer.")
            return json.loads(answer)
        finally:
            writer.close()


def _receipt(id: str, status: str) -> Receipt:
    if status == "refused":
        raise Declined("The bank said no.")
    return Receipt(f"bank-{id}", pending=status == "pending")

"""Stands in for the providers that a workflow writes to, and makes them fail as a case asks."""

import inspect
from collections.abc import Awaitable, Sequence
from typing import Any

from phasegate.core.errors import Declined
from phasegate.core.receipt import Receipt
from phasegate.hosts.cases.format import Fault
from phasegate.nodes.calling import Function, is_async


class Providers:
    """The providers of one attempt. Unless they are real, none of an effect's functions that write is called."""

    def __init__(self, faults: Sequence[Fault], *, are_real: bool) -> None:
        self.faults = [*faults]
        """The faults that have yet to happen."""
        self._are_real = are_real
        self._receipts: dict[str, Receipt] = {}

    def stand_in(self, effect: str, option: str, given: Function) -> Function | None:
        stand_ins: dict[str, Function] = {"send": self._send, "lookup": self._look_up}
        function = given if self._are_real else stand_ins.get(option)
        return self._with_faults(effect, function) if option == "send" and function else function

    def take(self, effect: str, *kinds: str) -> str | None:
        """Remove and return the first fault of these kinds that applies to the effect."""
        for fault in self.faults:
            if fault.kind in kinds and fault.effect in (None, effect):
                self.faults.remove(fault)
                return fault.kind
        return None

    async def _send(self, *arguments: Any) -> Receipt:
        return self._receipts.setdefault(arguments[-1], Receipt(f"eval-{len(self._receipts) + 1}"))

    async def _look_up(self, *arguments: Any) -> Receipt | None:
        return self._receipts.get(arguments[-1])

    def _with_faults(self, effect: str, send: Function) -> Function:
        async def lose(reply: object) -> None:
            if inspect.isawaitable(reply):
                await reply
            raise ConnectionError("The provider's reply was lost.")

        def faulty(*arguments: Any) -> Any:
            match self.take(effect, "declined", "down", "lost_reply"):
                case "declined":
                    raise Declined("The provider declined it.")
                case "down":
                    raise ConnectionError("The provider could not be reached.")
                case "lost_reply":
                    return lose(send(*arguments))
            return send(*arguments)

        async def faulty_async(*arguments: Any) -> Any:
            reply: Awaitable[Any] = faulty(*arguments)
            return await reply

        return faulty_async if is_async(send) else faulty

"""One model object on several event loops. A client's pooled connections work only on the loop that opened them."""

import asyncio
import weakref
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

_first_loops: dict[int, weakref.ref[asyncio.AbstractEventLoop]] = {}


class PerLoop(Generic[T]):
    """Gives `own` to the first loop that uses its connections, and a copy with new ones to each other loop.

    Args:
        own: The model as the host made it.
        pool: The object that holds its connections. Other Engines may be using it too.
        copy: Makes a model with the same settings and no connections.
    """

    def __init__(self, own: T, pool: object, copy: Callable[[], T]) -> None:
        self._own, self._pool, self._copy = own, pool, copy
        self._copies: dict[asyncio.AbstractEventLoop, T] = {}

    def get(self) -> T:
        loop = asyncio.get_running_loop()
        if id(self._pool) not in _first_loops:
            weakref.finalize(self._pool, _first_loops.pop, id(self._pool), None)
        if _first_loops.setdefault(id(self._pool), weakref.ref(loop))() is loop:
            return self._own
        if (found := self._copies.get(loop)) is None:
            found = self._copy()
            self._copies = {each: copy for each, copy in self._copies.items() if not each.is_closed()} | {loop: found}
        return found

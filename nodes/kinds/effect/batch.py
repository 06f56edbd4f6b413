"""An effect with `each`, which makes one write for each item."""

import asyncio
from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from phasegate.checkpoints.caps import CapReached
from phasegate.checkpoints.work.position import Position
from phasegate.checkpoints.work.standing import Standing
from phasegate.core import events
from phasegate.core.errors import WorkflowError
from phasegate.core.fidelity import first_change
from phasegate.core.jsontext import digest
from phasegate.core.run import Operation
from phasegate.nodes.calling import Function, invoke
from phasegate.nodes.contract import Outcome, Stay, Stop
from phasegate.nodes.kinds.effect.gate import Gate
from phasegate.nodes.writes import sending
from phasegate.nodes.writes.protocol import Protocol, describe
from phasegate.nodes.writes.waves import Waves


@dataclass
class Batch(Gate):
    each: Function

    async def run(self) -> Outcome:
        step, work = self.step, self.step.work
        if work.snapshot.visit.batch is None and (detour := await self._begin()) is not None:
            return detour
        writes = [Protocol(self.provider, step, each.id) for each in work.snapshot.since(work.snapshot.visit.batch)]
        stop = await self._reserve(writes) or await Waves(step, writes, self._is_called_off).run()
        if stop is not None:
            return self._stop(stop, writes)
        if work.snapshot.in_flight or (work.waiting(events.Cancel) and not self._all_done(writes)):
            return Stay()
        if self._all_done(writes):
            return self.done()
        if work.snapshot.visit.is_capped:
            return self.phase.move("capped")
        was_cut_short = any(w.operation.status == "never_sent" and w.operation.reason is None for w in writes)
        return (self.after_message() if was_cut_short else None) or self.phase.move("declined")

    def _all_done(self, writes: list[Protocol]) -> bool:
        return all(write.operation.status == "done" for write in writes)

    def _is_called_off(self) -> bool:
        work = self.step.work
        return bool(work.waiting(events.Cancel) or (self.minds_messages and work.waiting(events.Message)))

    def _stop(self, stop: Stop, writes: list[Protocol]) -> Stop:
        """A batch that a pause holds before any item has gone is claimed afresh afterwards, like a single write."""
        work = self.step.work
        if work.snapshot.visit.is_held and all(write.operation.status == "claimed" for write in writes):
            self.step.operations.drop_unsent()
            Position(work).update_visit(batch=None, is_reserved=False, looked_up=[])
        return replace(stop, listens=self.minds_messages and not any(write.is_open for write in writes))

    async def _begin(self) -> Outcome | None:
        """Claim all the items at once. An outcome means that none was claimed."""
        step, name = self.step, self.provider.name
        if (detour := await self.detour() or await self.second_look()) is not None:
            return detour
        number, seed = step.operations.ordinal, step.work.snapshot.seed
        claims = [
            Operation(
                id="op-" + digest(seed, number, name, place, item),
                phase=name,
                payload=data,
                description=await describe(self.provider, item, data),
                batch=number,
                item=place,
            )
            for place, item, data in self._unpaid(await self._items())
        ]
        if not claims:
            return self.done()
        Standing(step.work).remember(name, self.write.of, claims[0].id, is_partial=True)
        self.claim(claims)
        Position(step.work).update_visit(batch=claims[0].id, is_held=False)
        await step.work.commit()
        return None

    async def _items(self) -> list[tuple[Any, Any]]:
        assert self.provider.items is not None
        async with asyncio.timeout(self.provider.timeout):
            given = await invoke(self.each, deepcopy(self.step.work.state.payload(self.write.of)))
        try:
            return self.provider.items.store(given)
        except ValueError as error:
            raise WorkflowError(
                f"Nothing was written, because of the `each` of {self.provider.name!r}: {error}."
            ) from None

    def _unpaid(self, items: list[tuple[Any, Any]]) -> list[tuple[int, Any, Any]]:
        """Leave out one item for each equal one that an earlier try at this batch has left standing."""
        standing: defaultdict[str, list[Any]] = defaultdict(list)
        for operation in Standing(self.step.work).of(self.provider.name):
            paid = Protocol(self.provider, self.step, operation.id).payload
            standing[digest(paid)].append(paid)
        unpaid = []
        for place, (item, data) in enumerate(items):
            alike = standing[digest(item)] if standing else []
            if (twin := next((n for n, paid in enumerate(alike) if not first_change(paid, item, "")), None)) is None:
                unpaid.append((place, item, data))
            else:
                del alike[twin]
        return unpaid

    async def _reserve(self, writes: list[Protocol]) -> Stop | None:
        """Reserve all the items under their caps, or none of them."""
        step, visit = self.step, self.step.work.snapshot.visit
        if not self.provider.caps or visit.is_reserved or visit.is_capped or step.work.misfit is not None:
            return None
        reached = await self._try_to_reserve(writes)
        if reached is not None and self.provider.lookup is not None:  # after a restore, some may have been made
            if (stop := await self._look_up(writes)) is not None:
                return stop
            reached = await self._try_to_reserve(writes)
        if reached is not None:
            step.operations.drop_unsent(sending.report_cap(step, reached))
            Position(step.work).update_visit(is_capped=True)
            await step.work.commit()
        return None

    async def _look_up(self, writes: list[Protocol]) -> Stop | None:
        """A turn may run out of time or meet a held key. If the next began again, the batch might never end."""
        known = {*self.step.work.snapshot.visit.looked_up}
        unknown = [write for write in writes if write.operation.item not in known]
        waves = Waves(self.step, unknown, self._is_called_off, looks_only=True)
        if (stop := await waves.run()) is not None:
            Position(self.step.work).update_visit(looked_up=[*known, *(w.operation.item for w in waves.passed_over)])
        return stop

    async def _try_to_reserve(self, writes: list[Protocol]) -> CapReached | None:
        with self.step.sharing_a_copy():
            for write in (each for each in writes if each.operation.status == "claimed"):
                self.step.operations.reserve(await write.demands())
        Position(self.step.work).update_visit(is_reserved=True)
        try:
            await self.step.work.commit()
        except CapReached as reached:
            return reached
        return None

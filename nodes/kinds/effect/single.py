"""An effect that makes one write. This puts the steps of the write protocol in order."""

from dataclasses import dataclass

from phasegate.checkpoints.caps import CapReached
from phasegate.checkpoints.lease import KeyHeld
from phasegate.checkpoints.pauses import Paused
from phasegate.checkpoints.work.standing import Standing
from phasegate.checkpoints.work.state import loose_digest
from phasegate.core.jsontext import digest
from phasegate.core.run import Operation
from phasegate.nodes.contract import Outcome, Stay
from phasegate.nodes.kinds.effect.gate import Gate
from phasegate.nodes.writes import sending
from phasegate.nodes.writes.protocol import Protocol, describe, key_of


@dataclass
class Single(Gate):
    async def run(self) -> Outcome:
        step, may_skip_record = self.step, self.step.operations.may_skip_record()
        if (is_new := not step.work.snapshot.in_flight) and (detour := await self._begin()) is not None:
            return detour
        write = self._current()
        write.is_abandoned = False if is_new else None
        try:
            await sending.find_out(step, [write])
        except Paused as paused:
            return sending.held(step, paused, sending.unsettled(step, [write]))
        if write.is_open:
            return sending.unsettled(step, [write])
        if not write.operation.settled:
            if write.needs_record and step.work.events:
                await step.work.commit()  # the fact that it was made must outlive a failure of `record`
            await write.settle(even_unrecorded=may_skip_record)
        if self.write.cover:  # even if it was declined, since reconciling may find that it was made after all
            Standing(step.work).remember(self.provider.name, self.write.of, write.id)
        return self.done() if write.operation.status == "done" else self.phase.move("declined")

    def _current(self) -> Protocol:
        return Protocol(self.provider, self.step, self.step.work.snapshot.operations[-1].id)

    async def _begin(self) -> Outcome | None:
        """Claim, look up, check and send. An outcome means that nothing was sent."""
        step = self.step
        if (detour := await self.detour()) is not None:
            return detour
        if not step.work.snapshot.unsettled and (key := await self._claim()) is not None:
            return sending.behind_key(key, listens=self.takes_messages)
        write = self._current()
        if write.operation.settled or await write.look_up():
            return None
        if (reason := await write.objection()) is not None:
            step.operations.drop_unsent(reason)
            return self.phase.move("declined")
        if (detour := await self.second_look()) is not None:
            return detour
        try:
            step.operations.reserve(await write.demands())
            return None if await sending.send(step, [write]) else Stay()
        except Paused as paused:
            return sending.held(step, paused, listens=True)
        except CapReached as reached:
            step.operations.drop_unsent(sending.report_cap(step, reached))
            return self.phase.move("capped")

    async def _claim(self) -> str | None:
        """Commit the operation under its key. Returns the key if another run holds it for too long to wait."""
        step, provider, work = self.step, self.provider, self.step.work
        payload, data = work.state.payload(provider.of), work.snapshot.state[provider.of]
        # The id is the same after a restore from backup, so that a lookup finds what the lost run wrote.
        stamp = digest(
            work.snapshot.seed, step.operations.ordinal, provider.name, loose_digest(provider.of, work.state.value)
        )
        description, key = await describe(provider, payload, data), await key_of(provider, step, payload)
        operation = Operation(id=f"op-{stamp}", phase=provider.name, payload=data, description=description)
        give_up = sending.patience(step)
        work.save()
        if await self._try_to_claim(operation, key):
            return None
        assert key is not None
        async with sending.first_in_line(step, key, give_up) as is_first:
            while is_first and await sending.freed_keys(step, [key], give_up):
                if await self._try_to_claim(operation, key):
                    return None
        return key

    async def _try_to_claim(self, operation: Operation, key: str | None) -> bool:
        self.claim([operation], key)
        try:
            if not self.step.operations[operation.id].settled:  # if reconciling found it, it is committed with the move
                await self.step.work.commit()
        except KeyHeld:
            return False
        return True

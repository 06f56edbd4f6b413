"""Sending many claimed operations, a wave at a time.

A wave takes its keys, is looked up and checked, is marked in one commit, is called together, and is settled together.
Operations with one key form a lane, and go in order. A lane whose first operation is stuck holds up no other lane.
"""

import heapq
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from phasegate.checkpoints import operations as table
from phasegate.checkpoints.lease import KeyHeld
from phasegate.checkpoints.pauses import Paused
from phasegate.core import events
from phasegate.core.errors import SetupError
from phasegate.nodes.contract import Stop
from phasegate.nodes.step_context import StepContext
from phasegate.nodes.writes import sending
from phasegate.nodes.writes.protocol import Protocol

Wave = dict[str, Protocol]
"""The first operation of each of some lanes, by key."""


@dataclass
class Waves:
    step: StepContext
    writes: Sequence[Protocol]
    is_called_off: Callable[[], bool] = lambda: False
    """Whether what has not been sent yet should be dropped."""
    looks_only: bool = False
    """Only ask the provider about what is unsent, and leave claimed whatever it lacks."""
    passed_over: list[Protocol] = field(default_factory=list)
    """What it turned out to lack."""
    _lanes: dict[str, deque[tuple[int, Protocol]]] = field(default_factory=dict)
    _ready: list[tuple[int, str]] = field(default_factory=list)
    _stuck: list[str] = field(default_factory=list)
    _behind_others: list[str] = field(default_factory=list)
    _failures: dict[str, Exception] = field(default_factory=dict)
    _asked_about: set[str] = field(default_factory=set)
    _has_dropped: bool = False
    _has_begun: bool = False

    async def run(self) -> Stop | None:
        """None once nothing is left to do. Raises what an operation's own code raised, after the others had a turn."""
        step, paused = self.step, None
        with step.sharing_a_copy():
            try:
                await self._line_up()
                while await self._advance():
                    pass
            except Paused as pause:
                paused = pause
                with suppress(Paused):  # it holds resends, but not lookups
                    await self._ask()
                await self._settle(self.writes)
            except SetupError:  # the rest would only fail too
                await self._settle(self.writes)
                raise
        if self._failures:
            await step.work.commit(brief=True)
            raise next(iter(self._failures.values()))
        left = [write for write in self.writes if not write.operation.settled]
        stop = sending.unsettled(step, sent) if (sent := [write for write in left if write.is_open]) else None
        if paused is not None:
            return sending.held(step, paused, stop)
        if self._ready:  # the turn is out of time, and the next one goes on from here
            return sending.under_way(step, stop)
        if self._behind_others:
            behind = sending.behind_key(self._behind_others[0])
            return replace(stop, waits_for=behind.waits_for, retry=behind.retry) if stop else behind
        return stop

    async def _line_up(self) -> None:
        for place, write in enumerate(self.writes):
            if not write.operation.settled and self.step.work.misfit is None:
                self._lanes.setdefault(await write.key(), deque()).append((place, write))
        self._requeue([*self._lanes])

    async def _advance(self) -> bool:
        """Do the next thing that can be done. False if there is none."""
        step, known = self.step, len(self.step.work.waiting(events.Resolve))
        await step.work.catch_up()
        self._asked_about -= {word.entry.operation for word in step.work.waiting(events.Resolve)[known:]}
        if not self._has_dropped and self.is_called_off():
            step.operations.drop_unsent()
            await step.work.commit(brief=True)
            self._has_dropped = True
            self._lanes, self._ready, self._stuck, self._behind_others = {}, [], [], []
        if step.work.row.claims > 1 and await self._ask():  # first settle what the process that died left open
            return True
        if self._ready and (step.seconds_left > 0 or not self._has_begun):
            self._has_begun = True
            await self._take_wave()
            return True
        return await self._ask() or (bool(self._behind_others) and not self._ready and await self._wait_for_keys())

    async def _ask(self) -> bool:
        """Find out about the operations that are sent, and that this turn has yet to ask about. False if none is."""
        if unasked := [w for w in self.writes if w.operation.status != "claimed" and self._is_unasked(w)]:
            self._asked_about |= {write.id for write in unasked}
            await sending.find_out(self.step, unasked)
            await self._settle(unasked)
            stuck, self._stuck = self._stuck, []
            self._requeue(stuck)
        return bool(unasked)

    def _is_unasked(self, write: Protocol) -> bool:
        return not write.operation.settled and write.id not in self._asked_about and write.id not in self._failures

    def _requeue(self, keys: Sequence[str]) -> None:
        for key in keys:
            lane = self._lanes[key]
            while lane and lane[0][1].operation.settled:
                lane.popleft()
            if lane and lane[0][1].operation.status == "claimed" and lane[0][1].id not in self._failures:
                heapq.heappush(self._ready, (lane[0][0], key))
            elif lane:
                self._stuck.append(key)

    async def _take_wave(self) -> None:
        keys = [heapq.heappop(self._ready)[1] for _ in self._ready[: self.writes[0].provider.concurrency]]
        wave = await self._take_keys({key: self._lanes[key][0][1] for key in keys})
        cleared = await sending.together(map(self._clear, wave.values())) if wave else []
        if unsent := [write for write, may_go in zip(wave.values(), cleared, strict=True) if may_go]:
            if self.looks_only:
                self._pass_over({key: write for key, write in wave.items() if write in unsent})
            else:
                await sending.send(self.step, unsent)
        await self._settle([*wave.values()])
        self._requeue([*wave])
        if len(wave) > 1 and all(write.id in self._failures for write in wave.values()):
            self._ready, self._behind_others = [], []  # something is down, so the rest would only fail too

    async def _take_keys(self, wave: Wave) -> Wave:
        """The part of the wave that holds its keys. The rest waits behind other runs."""
        step = self.step
        while wanted := {key: write for key, write in wave.items() if key != write.id}:
            holders = await table.holders(step.work.lease.db, wanted)
            self._behind_others += (taken := [key for key, holder in holders.items() if holder != wanted[key].id])
            wave = {key: write for key, write in wave.items() if key not in taken}
            if not (free := wanted.keys() - holders.keys()):
                break
            for key in free:
                step.operations.hold(wave[key].id, key)
            try:
                await step.work.commit(brief=True)
                break
            except KeyHeld:
                continue
        return wave

    async def _wait_for_keys(self) -> bool:
        free = await sending.freed_keys(self.step, self._behind_others, sending.patience(self.step))
        self._behind_others = [*dict.fromkeys(self._behind_others).keys() - free]
        self._requeue(free)
        return bool(free)

    async def _clear(self, write: Protocol) -> bool:
        """Look an unsent operation up, and check it. True if it is to be sent."""
        try:
            if await write.look_up():
                return False
            if not self.looks_only and (reason := await write.objection()) is not None:
                self.step.operations.update(write.id, status="never_sent", settled=True, reason=reason)
                return False
        except Exception as error:
            self._failures[write.id] = error
        return write.id not in self._failures

    def _pass_over(self, wave: Wave) -> None:
        for key, write in wave.items():
            self.step.operations.hold(write.id, None)
            self.passed_over.append(self._lanes[key].popleft()[1])

    async def _settle(self, writes: Sequence[Protocol]) -> None:
        work, skips = self.step.work, self.step.operations.may_skip_record()
        known = [w for w in writes if w.operation.status in ("done", "declined") and not w.operation.settled]
        if any(write.needs_record for write in known):
            await work.commit(brief=True)  # the fact that they were made must outlive a failure of `record`
        while todo := [w for w in known if not w.operation.settled and w.id not in self._failures]:
            for write in todo:  # one by one, since `record` may change the state
                try:
                    await write.settle(even_unrecorded=skips)
                except Exception as error:
                    work.rewind()
                    self._failures[write.id] = error
                    break
        if work.has_changes:
            await work.commit(brief=True, advances=any(write.operation.settled for write in known))

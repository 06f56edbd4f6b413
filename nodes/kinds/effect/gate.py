"""What stands between entering an effect and claiming its write, for a single write and a batch alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from phasegate.checkpoints import pauses
from phasegate.checkpoints.work.standing import Standing
from phasegate.core.run import Operation
from phasegate.nodes.contract import Move, Outcome, Phase, Write
from phasegate.nodes.provider import Provider
from phasegate.nodes.step_context import StepContext
from phasegate.nodes.writes import covers, sending, undoing
from phasegate.nodes.writes.protocol import names_of


@dataclass
class Gate:
    phase: Phase
    provider: Provider
    write: Write
    skippable: Sequence[Phase]
    takes_messages: bool
    step: StepContext

    async def detour(self) -> Outcome | None:
        """None if the way to the claim is clear."""
        step = self.step
        if (outcome := self.after_message()) is not None:
            return outcome
        covers.require_passes(step, self.write)
        if step.work.snapshot.visit.is_held:  # asked first, so that a long pause leaves no trail of claims
            try:
                async with step.work.lease.db.connect() as connection:
                    await pauses.require_none(step.caller.tenant, names_of(self.provider, step), connection)
            except pauses.Paused as paused:
                return sending.held(step, paused, listens=True)
        return covers.clear_the_way(step, self.write) or (self.done() if covers.has_written(step, self.write) else None)

    @property
    def minds_messages(self) -> bool:
        return self.takes_messages or self.step.work.snapshot.visit.is_held

    def after_message(self) -> Outcome | None:
        if not self.minds_messages or not self.step.work.hear():
            return None
        if self.takes_messages:
            return self.phase.move("message")
        alert = f"The caller wrote while {self.provider.name!r} was paused. Read the message, which may say not to."
        return undoing.hand_off(self.step, "Your message came while this was on hold", alert)

    async def second_look(self) -> Outcome | None:
        return await covers.second_look(self.step, self.write, self.skippable, self.provider.timeout)

    def claim(self, operations: Sequence[Operation], key: str | None = None) -> None:
        self.step.operations.add(operations, key)
        if self.provider.undo is not None:
            Standing(self.step.work).allow_undo_from(operations[0].id)

    def done(self) -> Move:
        covers.complete(self.step, self.write)
        return self.phase.move("done")

"""Taking writes back, newest first. An undo is an operation like any other."""

from collections.abc import Sequence
from itertools import groupby

from phasegate.checkpoints.snapshot import Undoing
from phasegate.checkpoints.work.position import Position
from phasegate.checkpoints.work.standing import Standing
from phasegate.core.descriptions import in_words
from phasegate.core.errors import Declined
from phasegate.core.jsontext import digest
from phasegate.core.run import Operation, Status
from phasegate.core.text import explain, listed
from phasegate.nodes.contract import Stay, Stop
from phasegate.nodes.provider import UNDO
from phasegate.nodes.step_context import StepContext
from phasegate.nodes.writes.protocol import Protocol
from phasegate.nodes.writes.waves import Waves


def begin(step: StepContext, originals: Sequence[Operation], *, cancels: bool = False) -> Stay:
    """Claim an undo for each write. The step runner settles them all before the run does anything else."""
    undos = [
        Operation(
            id="op-" + digest("undo", original.id),
            phase=UNDO + original.phase,
            payload=original.payload,
            description=f"undoing {in_words(original)}",
            batch=original.batch,
            undoes=original.id,
        )
        for original in reversed(originals)
    ]
    step.operations.drop_unsent()
    step.operations.add(undos)
    Standing(step.work).set_undoing(Undoing(first=undos[0].id, cancels=cancels))
    return Stay()


async def go_on(step: StepContext, undoing: Undoing) -> Stop | None:
    """Send the undos that are left. None once they have all settled. The items of a batch go in waves."""
    undos = step.work.snapshot.since(undoing.first)
    for (name, _), group in groupby(undos, lambda undo: (undo.phase, undo.id if undo.batch is None else undo.batch)):
        if writes := [_Undo(step.providers[name], step, undo.id) for undo in group if not undo.settled]:
            stop = await Waves(step, writes, step.operations.may_skip_record).run()
            if stop is not None or not all(write.operation.settled for write in writes):
                return stop
    return None


def finish(step: StepContext, undoing: Undoing) -> Stop | None:
    """Leave the undoing phase. If a write still stands, the run is handed off."""
    originals = [step.operations[undo.undoes] for undo in step.work.snapshot.since(undoing.first) if undo.undoes]
    Standing(step.work).set_undoing(None)
    if not (left := [each for each in originals if each.status == "done"]):
        return None
    named = listed([f"{each.id} of {each.phase!r}" for each in left[:10]] + ["more"] * (len(left) > 10))
    return hand_off(step, "I could not undo everything", f"These writes could not be undone, and still stand: {named}.")


def hand_off(step: StepContext, why: str, alert: str) -> Stop:
    """End the run for good, wherever it is, because only a person can tell what should happen now."""
    standing = Standing(step.work)
    step.operations.drop_unsent()
    step.guards.clear()
    standing.make_final()
    step.work.alert(alert)
    stands = f" This still stands: {done}." if (done := standing.in_words()) else " Nothing has been done."
    Position(step.work).close(reply := f"{why}, so I have passed this to a person.{stands}")
    return Stop(Status.HANDED_OFF, reply=reply)


class _Undo(Protocol):
    @property
    def original(self) -> Protocol:
        provider = self.step.providers[self.provider.name.removeprefix(UNDO)]
        return Protocol(provider, self.step, self.operation.undoes or "")

    async def objection(self) -> str | None:
        """Undoing a write that has since failed, such as refunding a charge that bounced, would lose money."""
        original = self.original
        try:
            if original.operation.status == "done":
                await original.ask_provider()
                return None
        except Declined as declined:
            if original.provider.reverse is not None:
                await original.call("reverse", original.operation.model_copy(deep=True))
            self.step.operations.update(original.id, status="reversed", reason=explain(declined))
        return "The write had failed, so there was nothing to undo."

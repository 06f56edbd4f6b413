from dataclasses import dataclass

from phasegate.checkpoints.notices import Notice
from phasegate.checkpoints.work.position import Position
from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.step_context import StepContext


@dataclass
class Turn:
    """What the step runner knows about the steps from one input to the next stop. Phases never see it."""

    blueprint: Blueprint
    work: UnitOfWork
    step: StepContext
    notifies: bool
    notice: Notice | None = None
    """What to tell the host once the stop has been committed."""

    def enter(self, name: str, edge: str) -> None:
        phase = self.blueprint.phases[name]
        Position(self.work).enter(name, phase.kind, edge, self.blueprint.progress(phase))

"""The points at which a test may step into the runtime. The defaults do nothing, and the test kit overrides them."""

import secrets
from typing import Any

from phasegate.checkpoints.hooks import StorageHooks
from phasegate.checkpoints.work.unit import UnitOfWork
from phasegate.nodes.chat.models import Models


class Hooks(StorageHooks):
    closes_tools = True
    """Whether closing the Engine closes the servers of its tools too."""

    def seed(self, thread: str) -> str:
        """The random text from which a new run's operation ids are made."""
        return secrets.token_hex(16)

    def stand_in(self, phase: str, option: str, given: Any) -> Any:
        """What to use in place of an option that the phase lists as `replaceable`."""
        return given

    def models(self, configured: Models) -> Models:
        return configured

    def turn_opened(self, work: UnitOfWork) -> None:
        """This process is about to advance a run."""

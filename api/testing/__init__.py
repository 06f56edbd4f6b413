"""For testing your own workflows, under any test runner. A failed check raises AssertionError."""

from phasegate.testing.harness import Harness
from phasegate.testing.hostile import HostileModel
from phasegate.testing.replaying import replay
from phasegate.testing.scripted import ScriptedModel
from phasegate.testing.sweep import crash_sweep

__all__ = ["Harness", "HostileModel", "ScriptedModel", "crash_sweep", "replay"]

"""For testing your own workflows."""

from phasegate.testing.scripted import ScriptedModel

__all__ = ["ScriptedModel"]

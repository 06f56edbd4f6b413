"""Every error says what happened, to what, and what to do."""

import logging

log = logging.getLogger("phasegate")


class PhasegateError(Exception):
    """The base of every error that phasegate raises on purpose."""


class InvalidInput(PhasegateError):
    """An argument, setting or file is wrong. Nothing was changed."""


class WorkflowError(PhasegateError):
    """A workflow's declaration is wrong, or its code broke a rule of the engine."""


class DatabaseError(PhasegateError):
    """The database cannot be reached, is full or read-only, or its schema is not the one that this version needs."""


class Refused(PhasegateError):
    """The request was understood and turned down. Nothing was changed."""


class NotFound(Refused):
    """There is no such run or approval, as far as this caller may know."""


class Busy(Refused):
    """Another process holds the run."""


class NotAllowed(Refused):
    """This caller may not do that."""


class Conflict(Refused):
    """Nobody may do that now: the run has ended, say, or the approval is already decided."""


class Incompatible(Refused):
    """A stored run does not fit the workflow's code as it is now."""


class Declined(PhasegateError):
    """Raise this from an effect or its `lookup` to say that the write certainly did not happen."""


class SetupError(PhasegateError):
    """Raise this from a workflow's code when a person must correct a key, a setting or a record.

    The run stops as `error` and its notice goes out at once, without the retries that other exceptions get. From an
    effect's own function, raise it only if the write certainly did not happen: `resume` then sends it afresh.
    """


class ToolError(PhasegateError):
    """Raise this from a tool, or from a model phase's `reply`, to tell the model what it got wrong."""


class Halt(BaseException):
    """Unwinds a run as the death of its process would. Nothing treats it as a failure or writes it down."""

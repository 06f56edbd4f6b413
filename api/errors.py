"""The errors that phasegate raises."""

from phasegate.core.errors import (
    Busy,
    Conflict,
    DatabaseError,
    Incompatible,
    InvalidInput,
    NotAllowed,
    NotFound,
    PhasegateError,
    Refused,
    WorkflowError,
)

__all__ = [
    "Busy",
    "Conflict",
    "DatabaseError",
    "Incompatible",
    "InvalidInput",
    "NotAllowed",
    "NotFound",
    "PhasegateError",
    "Refused",
    "WorkflowError",
]

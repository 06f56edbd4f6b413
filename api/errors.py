"""The errors that phasegate raises."""

from phasegate.core.errors import (
    Busy,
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
    "DatabaseError",
    "Incompatible",
    "InvalidInput",
    "NotAllowed",
    "NotFound",
    "PhasegateError",
    "Refused",
    "WorkflowError",
]

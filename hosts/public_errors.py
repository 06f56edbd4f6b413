"""Converts an error into a status, a code and a message that are safe to show to an end user."""

import logging
from typing import NamedTuple

from phasegate.core import errors, files
from phasegate.core.text import explain

log = logging.getLogger("phasegate")


class PublicError(NamedTuple):
    status: int
    code: str
    detail: str


def public_error(error: errors.PhasegateError) -> PublicError:
    """Describe an error for an end user. One that could name processes, servers or state is logged instead."""
    match error:
        case files.TooLarge():
            return PublicError(413, "too_large", str(error))
        case files.UnsupportedType():
            return PublicError(415, "unsupported_type", str(error))
        case errors.InvalidInput():
            return PublicError(422, "invalid_input", str(error))
        case errors.NotFound():
            return PublicError(404, "not_found", str(error))
        case errors.Conflict():
            return PublicError(409, "conflict", str(error))
        case errors.NotAllowed():
            return PublicError(403, "not_allowed", str(error))
        case errors.Busy():
            return PublicError(409, "busy", "The run is being worked on. Try again when it stops.")
    log.error("A request failed: %s", explain(error))
    match error:
        case errors.Incompatible():
            return PublicError(409, "incompatible", "This server's code cannot continue the run. Its log says why.")
        case errors.DatabaseError():
            return PublicError(503, "unavailable", "The database cannot be reached. Try again shortly.")
    return PublicError(500, "failed", "The server failed. Its log says why.")

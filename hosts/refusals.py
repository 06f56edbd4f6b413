"""Converts an error into a status, a code and a message that are safe to show to an end user."""

import logging
from typing import NamedTuple

from phasegate.core import errors
from phasegate.core.text import explain

log = logging.getLogger("phasegate")


class Refusal(NamedTuple):
    status: int
    code: str
    detail: str


def refusal(error: errors.PhasegateError) -> Refusal:
    """Describe an error for an end user. One that could name processes, servers or state is logged instead."""
    match error:
        case errors.InvalidInput():
            return Refusal(422, "invalid_input", str(error))
        case errors.NotFound():
            return Refusal(404, "not_found", str(error))
        case errors.Conflict():
            return Refusal(409, "conflict", str(error))
        case errors.NotAllowed():
            return Refusal(403, "not_allowed", str(error))
        case errors.Busy():
            return Refusal(409, "busy", "The run is being worked on. Try again when it stops.")
    log.error("A request failed: %s", explain(error))
    match error:
        case errors.Incompatible():
            return Refusal(409, "incompatible", "This server's code cannot continue the run. Its log says why.")
        case errors.DatabaseError():
            return Refusal(503, "unavailable", "The database cannot be reached. Try again shortly.")
    return Refusal(500, "failed", "The server failed. Its log says why.")

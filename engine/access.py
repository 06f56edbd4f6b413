"""Who may read a run, and who may move it. Each check raises, or returns nothing."""

from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.tables import thread_of
from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput, NotAllowed, NotFound
from phasegate.core.text import MAX_NAME, is_name
from phasegate.nodes.new_run import RESERVED_ID


def no_such_run(run_id: str) -> NotFound:
    """Another caller's run gets the same words as one that does not exist."""
    return NotFound(f"There is no run {str(run_id)[:MAX_NAME]!r}. Check the id, and whose run it is.")


def require_run_id(run_id: str) -> None:
    if not _is_run_id(run_id):
        raise InvalidInput(f"A run's id must be 1 to {MAX_NAME} printable characters, with no `/`.")
    if RESERVED_ID.fullmatch(run_id):
        raise InvalidInput(
            "An id that ends in `~` and 24 hex digits is kept for children and scheduled runs. Choose another."
        )


def thread(caller: Caller, run_id: str) -> str:
    """Where the run of this id is kept, in the caller's tenant."""
    if not _is_run_id(run_id):
        raise no_such_run(run_id)
    return thread_of(caller.tenant, run_id)


def require_reader(row: Row, caller: Caller) -> None:
    if not may_move(row, caller) and not any(r.approval.role in caller.roles for r in row.snapshot.requests):
        raise no_such_run(row.id)


def require_mover(row: Row, caller: Caller) -> None:
    if not may_move(row, caller):
        require_reader(row, caller)
        raise NotAllowed(f"Only run {row.id}'s own caller, or an operator, may move it.")


def may_move(row: Row, caller: Caller) -> bool:
    return caller.is_operator or caller.id == row.caller_id


def _is_run_id(text: str) -> bool:
    return is_name(text) and "/" not in text  # which would reach into another tenant

"""The stop that follows from an exception in a step."""

from phasegate.checkpoints.snapshot import Snapshot
from phasegate.checkpoints.work.retry import Backoff
from phasegate.core import events
from phasegate.core.descriptions import in_words, unknown_outcome
from phasegate.core.errors import SetupError, log
from phasegate.core.run import Status
from phasegate.core.text import explain
from phasegate.gating.limits import LimitReached
from phasegate.nodes.chat.failures import ModelLate, ModelUnavailable
from phasegate.nodes.contract import Phase, Stop
from phasegate.nodes.step.turn import Turn
from phasegate.nodes.tracebacks import where

MAX_ERROR_RETRIES = 8


def interrupted(turn: Turn, phase: Phase | None, error: Exception) -> Stop:
    if isinstance(error, LimitReached) and error.limit == "seconds" and turn.step.unattended and _model_hung(turn):
        error = ModelLate()
    if isinstance(error, LimitReached):
        talks = phase is not None and phase.traits.talks
        return Stop(Status.LIMIT_REACHED, listens=talks, reply=str(error), limit=error.limit)
    snapshot, run_id, kind = turn.work.snapshot, turn.work.row.id, type(error).__name__ + where(error)
    # An exception's words may quote a customer, so they go to the run, which can be erased, and not to the log.
    message = "Run %s failed in %s with %s. Its `error` says more."
    log.error(message, run_id, snapshot.visit.phase, kind, extra={"run_id": run_id})
    if isinstance(error, SetupError) and not snapshot.in_flight:  # a retry would only delay the notice
        return failed(snapshot, explain(error) + where(error), None)
    tries = None if snapshot.in_flight else MAX_ERROR_RETRIES
    asked_for = error.retry_after if isinstance(error, ModelUnavailable) else 0
    return failed(snapshot, explain(error) + where(error), Backoff("error", 5, 900, tries, asked_for))


def failed(snapshot: Snapshot, cause: str, retry: Backoff | None) -> Stop:
    for operation in snapshot.unsettled:
        if operation.status in ("unknown", "pending"):
            return Stop(Status.OUTCOME_UNKNOWN, reply=unknown_outcome(operation), error=cause, retry=retry)
    made = next((f" This was done: {in_words(each)}." for each in snapshot.unsettled if each.status == "done"), "")
    reply = f"Something went wrong before I could finish.{made} Nothing is lost, and this run can be resumed."
    return Stop(Status.ERROR, reply=reply, error=cause, retry=retry)


def _model_hung(turn: Turn) -> bool:
    """Whether the turn's time went on a request that was never answered, as opposed to a lot of work."""
    unanswered = sum(call.ms for call in turn.work.recorded(events.ModelCalled) if call.error)
    return unanswered / 1000 >= turn.step.limits.seconds / 4

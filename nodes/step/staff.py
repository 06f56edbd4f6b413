"""A person's part in a conversation: an operator's answers, and the caller's messages to that operator."""

from math import inf

from phasegate.checkpoints.work.position import Position
from phasegate.core import events
from phasegate.core.run import OUTCOMES
from phasegate.nodes.contract import Phase
from phasegate.nodes.step.turn import Turn


def attend(turn: Turn, phase: Phase | None) -> None:
    """The phase then runs as usual, and finds that it is still waiting for whatever it was."""
    work = turn.work
    for waiting in work.waiting(events.StaffAnswer):
        answer = waiting.entry
        has_crossed = _hear_for_staff(turn, before=waiting.number)
        work.take(waiting)
        if answer.text is not None:
            work.say(answer.text, choices=[], by=answer.by)
            if phase is not None and phase.is_guard:  # or a yes to the operator would pass for a yes to the guard
                work.forget_announcement()
            if work.snapshot.status in OUTCOMES:
                Position(work).hand_to(answer.by)
        if answer.close:
            Position(work).hand_to(None)
        work.flag(has_crossed or not answer.close)  # nobody has read a message that crossed the answer
        work.save()
    if _hear_for_staff(turn, before=inf):
        work.save()


def _hear_for_staff(turn: Turn, *, before: float) -> bool:
    """Take the messages that stand before this input in the queue, and tell the operator."""
    work = turn.work
    messages = [each for each in work.waiting(events.Message) if work.snapshot.staff and each.number < before]
    for _ in messages:
        work.hear(news_at=work.seq + 1 if work.recorded(events.Reply) else 0)
    if messages:
        work.alert(f"The caller has written to {work.snapshot.staff}.")
    return bool(messages)

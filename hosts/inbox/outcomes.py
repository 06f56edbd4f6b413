"""What came of an approval: the writes that it let through."""

from collections import Counter

from phasegate.checkpoints.snapshot import ApprovalRequest
from phasegate.core.run import Operation
from phasegate.hosts.payloads.reader import PayloadReader

_WORDS = {
    "claimed": "about to be sent",
    "unknown": "sent, with no answer yet",
    "pending": "accepted, and not finished",
    "never_sent": "never sent",
    "reversed": "failed later at the provider",
}


def outcome(reader: PayloadReader, request: ApprovalRequest) -> str | None:
    """One sentence, or None if the approval let nothing through."""
    if request.approval.status not in ("approved", "amended"):
        return None
    if not reader.effects(request.field, request.approval.phase):
        return None
    match _written(reader, request):
        case []:
            return "Nothing has been written."
        case [only]:
            reference = f", with the reference {only.reference}" * bool(only.reference)
            return f"The write is {_WORDS.get(only.status, only.status)}{reference}."
        case several:
            tally = Counter(_WORDS.get(each.status, each.status) for each in several).most_common()
            return f"Of {len(several):,} writes: {', '.join(f'{times:,} {status}' for status, times in tally)}."


def _written(reader: PayloadReader, request: ApprovalRequest) -> list[Operation]:
    """A run may ask several times, so a write belongs to the latest request for its payload before it was sent."""
    approval, snapshot = request.approval, reader.row.snapshot
    payload = approval.amendment if approval.status == "amended" else approval.payload
    effects = {each.name for each in reader.effects(request.field, approval.phase)}
    later = [each.approval for each in snapshot.requests[snapshot.requests.index(request) + 1 :]]
    later = [each for each in later if each.phase == approval.phase]
    if approval.status == "amended" and later and later[0].payload == payload:  # It came back for approval.
        later = later[1:]

    def is_its_own(operation: Operation) -> bool:
        if operation.phase not in effects or (operation.batch is None and operation.payload != payload):
            return False
        sent = operation.first_sent_at or reader.row.now
        return approval.requested_at <= sent and not (later and sent >= later[0].requested_at)

    return [*filter(is_its_own, snapshot.operations)]

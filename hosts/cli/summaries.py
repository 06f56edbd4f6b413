"""Puts a run's operations, votes and payloads into a few words, however many there are."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from phasegate.core.run import Approval, Operation, Run
from phasegate.core.text import count
from phasegate.hosts.cli.terminal import one_line

MOST_ITEMS = 10


def batches(operations: Iterable[Operation]) -> list[list[Operation]]:
    """Group the items of each batch, and their undos. Any other operation is a group of its own."""
    groups: dict[object, list[Operation]] = {}
    for each in operations:
        groups.setdefault(each.id if each.batch is None else (each.phase, each.batch), []).append(each)
    return [*groups.values()]


def operation_lines(operations: Sequence[Operation]) -> Iterator[tuple[str, str]]:
    """Labels and lines. Of a batch, only the first items that may need a person are named."""
    for group in batches(operations):
        first = group[0]
        if first.batch is None:
            yield "Undo" if first.undoes else "Operation", _operation(first)
            continue
        yield "Batch", f"{first.phase}, {count(len(group), 'item')}: {tally(each.status for each in group)}"
        odd = [each for each in group if each.status not in ("done", "undone", "claimed")]
        odd.sort(key=lambda each: (each.status != "unknown", each.settled, each.status == "never_sent"))
        yield from (
            ("", f"item {each.item}: " * (each.item is not None) + _operation(each)) for each in odd[:MOST_ITEMS]
        )
        if len(odd) > MOST_ITEMS:
            yield "", f"and {len(odd) - MOST_ITEMS:,} more that are not done; --json lists every item"


def tally(statuses: Iterable[str]) -> str:
    return ", ".join(f"{times:,} {status.replace('_', ' ')}" for status, times in Counter(statuses).most_common())


def score(approval: Approval) -> str | None:
    """How the vote stands. None if one person decides."""
    if (approval.approvals, approval.rejections) == (1, 1):
        return None
    ayes = sum(vote.approve for vote in approval.votes)
    noes = f", {len(approval.votes) - ayes} of {count(approval.rejections, 'rejection')}"
    return f"{ayes} of {count(approval.approvals, 'approval')}" + noes * (ayes < len(approval.votes))


def sources(approval: Approval | None) -> Iterator[str]:
    """Where the model got each grounded argument, such as which message said "$15"."""
    for each in approval.sources if approval else ():
        where = f"message {each.message} said" if each.origin == "caller" else f"{each.origin} lists it as"
        yield one_line(
            f'{each.argument} of {each.tool} is {json.dumps(each.value, ensure_ascii=False)}: {where} "{each.text}"'
        )


def remarks(run: Run) -> str:
    """What a list should say of a run besides its status."""
    last = batches(run.operations)[-1:]
    items = [each.status for group in last for each in group if each.batch is not None]
    told = [
        "needs a person" if run.flagged_at else None,
        "held by a pause" if run.pause else None,
        "undoing" if run.phase_kind == "undo" else None,
        score(run.approval) if run.approval else None,
        f"{last[0][0].phase}: {tally(items)}" if items else None,
        tally(each.status for each in run.operations if each.batch is None and each.status in ("undone", "reversed")),
        children(run) if run.children else None,
        run.parent and f"child of {run.parent}",
        one_line(run.alerts[-1], 80) if run.alerts else None,
    ]
    return "; ".join(filter(None, told))


def children(run: Run) -> str:
    return "1 child" if len(run.children) == 1 else f"{len(run.children):,} children"


def abridged(value: object) -> object:
    """JSON data with only the start of each long list. Text is never cut, and each cut is marked."""
    if isinstance(value, dict):
        return {name: abridged(each) for name, each in value.items()}
    if not isinstance(value, list):
        return value
    if len(value) <= 2 * MOST_ITEMS:
        return [*map(abridged, value)]
    return [*map(abridged, value[:MOST_ITEMS]), f"... and {len(value) - MOST_ITEMS:,} more; `show --json` has all"]


def _operation(operation: Operation) -> str:
    details = ", ".join(filter(None, (operation.id, operation.reference, operation.reason)))
    return one_line(f"{operation.description}: {operation.status.replace('_', ' ')} ({details})")

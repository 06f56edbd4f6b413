"""Formats a run's journal, with one line for each event."""

from datetime import UTC

from phasegate.core.run import Approval, Event, Run
from phasegate.hosts.cli.display import compact
from phasegate.hosts.cli.summaries import score, tally
from phasegate.hosts.cli.terminal import Terminal, one_line

_WIDTH = 160


def show_in_full(out: Terminal, event: Event) -> None:
    out.line(
        (f"{event.seq:>4}  step {event.step:<3} {_time(event)}  ", "dim"), f"{event.kind:<10} ", compact(event.data)
    )


class Timeline:
    """Shows a summary of each event. A stretch of events about a batch's items becomes one line for each effect."""

    def __init__(self, out: Terminal, run: Run) -> None:
        self._out = out
        self._effect_of = {each.id: each.phase for each in run.operations if each.batch is not None}
        self._stretch: dict[str, Event] = {}

    def add(self, event: Event) -> None:
        data = event.data
        if event.kind == "operation" and ("item" in data or data["id"] in self._effect_of):
            self._effect_of.setdefault(data["id"], data.get("phase", ""))
            self._stretch[data["id"]] = event
        elif told := _about_writes(event) or _about_staff(event) or _summary(event):
            self.flush()
            self._line(event, event.kind, told)

    def flush(self) -> None:
        by_effect: dict[str, list[Event]] = {}
        for operation, event in self._stretch.items():
            by_effect.setdefault(self._effect_of[operation], []).append(event)
        for effect, events in by_effect.items():
            last = max(events, key=lambda event: event.seq)
            self._line(last, "batch", f"{effect}: {tally(event.data['status'] for event in events)}")
        self._stretch = {}

    def _line(self, event: Event, kind: str, told: str) -> None:
        self._out.line((f"{_time(event)}  ", "dim"), (f"{kind:<10} ", "bold"), one_line(told, _WIDTH))


def _time(event: Event) -> str:
    return f"{event.at.astimezone(UTC):%Y-%m-%d %H:%M:%S}"


def _summary(event: Event) -> str | None:
    """Summarise an event, or return None for one that is only the engine's own bookkeeping."""
    data = event.data

    def joined(*keys: str) -> str:
        return ", ".join(str(data[key]) for key in keys if data.get(key))

    match event.kind, data:
        case "started", {"by": by, "phase": phase}:
            return f"by {by}, in {phase}"
        case "message" | "reply" | "note" | "nudge" | "alert", {"text": text}:
            return " ".join([*(f"[{file.get('name') or file['media_type']}]" for file in data.get("files", ())), text])
        case "moved", {"from": source, "to": target}:
            return f"{source} -> {target}"
        case "model", {"model": model, "tokens": [read, written], "ms": ms}:
            return f"{model}, {read:,} tokens in and {written:,} out, {ms:,} ms. {joined('fault', 'error')}"
        case "call", {"tool": tool, "outcome": outcome}:
            by = "" if data.get("by") == "model" else f" (by {data.get('by')})"
            return f"{tool} {compact(data.get('arguments'), 80)}: {outcome}{by}"
        case "passed", {"guard": guard}:
            return f"{guard}{' (not needed)' if data.get('needed') is False else ''}"
        case "decision", {"approval": approval}:
            return _decision(Approval.model_validate(approval))
        case "approval" | "operation" | "stopped", _:
            told = joined("id", "status", "role", "description", "reference", "reason", "limit", "error")
            return f"{told}, settled" if data.get("settled") else told
        case _, {"by": by}:
            return ", ".join(filter(None, (f"by {by}", joined("name", "phase", "operation", "reference", "reason"))))
        case "summary", _:
            return None
    return compact(data)


def _about_writes(event: Event) -> str | None:
    match event.kind, event.data:
        case "held", {"phase": phase, "pause": pause}:
            return f"{phase}, by {pause}"
        case "capped", {"phase": phase, "cap": cap}:
            return f"{phase}, by the cap {cap}"
        case "children", {"workflow": workflow, "ids": ids}:
            return f"{len(ids):,} of the workflow {workflow}"
        case "correction", {"operation": operation, "was": was, "status": status, "by": by}:
            return f"{operation}, {was} -> {status}, by {by}. {event.data.get('reason', '')}"
    return None


def _about_staff(event: Event) -> str | None:
    match event.kind, event.data:
        case "reply", {"text": text, "by": by}:
            return f"from {by}: {text}"
        case "answer", {"by": by, "close": True}:
            return ", ".join(filter(None, (f"closed by {by}", event.data.get("reason"))))
    return None


def _decision(approval: Approval) -> str:
    by, reason, verb = approval.decided_by, approval.reason, str(approval.status)
    if approval.status == "open" and approval.votes:
        vote = approval.votes[-1]
        by, reason, verb = vote.by, vote.reason, f"vote to {'approve' if vote.approve else 'reject'}"
    return f"{verb} by {by}" + f" ({score(approval)})" * bool(approval.votes) + f": {reason}" * bool(reason)

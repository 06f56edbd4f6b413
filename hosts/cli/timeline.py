"""Formats a run's journal, with one line for each event."""

from datetime import UTC

from phasegate.core.run import Event
from phasegate.hosts.cli.display import compact
from phasegate.hosts.cli.terminal import Terminal, one_line

_WIDTH = 160


def show_event(out: Terminal, event: Event, *, in_full: bool) -> None:
    at = f"{event.at.astimezone(UTC):%Y-%m-%d %H:%M:%S}"
    if in_full:
        out.line((f"{event.seq:>4}  step {event.step:<3} {at}  ", "dim"), f"{event.kind:<10} ", compact(event.data))
    elif told := _summary(event):
        out.line((f"{at}  ", "dim"), (f"{event.kind:<10} ", "bold"), one_line(told, _WIDTH))


def _summary(event: Event) -> str | None:
    """Summarise an event, or return None for one that is only the engine's own bookkeeping."""
    data = event.data

    def joined(*keys: str) -> str:
        return ", ".join(str(data[key]) for key in keys if data.get(key))

    match event.kind, data:
        case "started", {"by": by, "phase": phase}:
            return f"by {by}, in {phase}"
        case "message" | "reply" | "note" | "nudge", {"text": text}:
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
        case "decision", {"approval": {"status": status, "decided_by": by} as approval}:
            return f"{status} by {by}{': ' + approval['reason'] if approval.get('reason') else ''}"
        case "approval" | "operation" | "stopped", _:
            told = joined("id", "status", "role", "description", "reference", "reason", "limit", "error")
            return f"{told}, settled" if data.get("settled") else told
        case _, {"by": by}:
            return ", ".join(filter(None, (f"by {by}", joined("name", "phase", "reference", "reason"))))
        case "summary", _:
            return None
    return compact(data)

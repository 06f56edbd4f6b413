"""Formats runs for a person to read in a terminal."""

import json
import shlex
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from phasegate.checkpoints.runs import Row
from phasegate.core.run import INTERRUPTED, Approval, Run, Status
from phasegate.hosts.cli import summaries
from phasegate.hosts.cli.choices import show_choices
from phasegate.hosts.cli.exit_codes import FAILED
from phasegate.hosts.cli.invocation import Invocation
from phasegate.hosts.cli.terminal import Terminal, one_line
from phasegate.hosts.shipped import cards_in

FAILURES = (*INTERRUPTED, Status.OUTCOME_UNKNOWN)


def conclude(cli: Invocation, run: Run, *, turn_shown: bool = False) -> int:
    """Show the run and make it the command's result. Return the exit code for its status."""
    cli.result = run.model_dump(mode="json")
    if not turn_shown:
        show_turn(cli, run)
    show_standing(cli, run)
    return FAILED if run.status in FAILURES else 0


def show_turn(cli: Invocation, run: Run) -> None:
    out = cli.out
    if reply := cli.replies.rest_of(run.reply):
        out.line(reply)
    cards = cards_in(run.output)
    for number, card in enumerate(cards, 1):
        out.line()
        out.line(
            (f"{number}. {one_line(card['title'])}", "bold"), "  ", (f"{card['price']} {card['currency']}", "green")
        )
        out.line("   ", one_line(card["shortDescription"]))
        out.line("   ", (one_line(card["purchaseUrl"]), "cyan"))
    show_choices(out, run.choices)
    if run.notes:
        out.line()
    for note in run.notes:
        out.line((f"Note: {note}", "yellow"))


def show_standing(cli: Invocation, run: Run) -> None:
    out = cli.out
    style = "red" if run.status in FAILURES else "green" if run.status is Status.COMPLETED else "cyan"
    out.line()
    out.line(f"Run {run.id} ({run.workflow}): ", (run.status.value, f"bold {style}"), f" in phase {run.phase}")
    if cli.settings.app and run.output and not cards_in(run.output):
        _field(out, "Output", compact(run.output, 2_000))
    for label, text in (*_family(run), *summaries.operation_lines(run.operations), *_votes(run.approval)):
        _field(out, label, text)
    for source in summaries.sources(run.approval):
        _field(out, "Source", source)
    if run.flagged_at:
        answered = f", and {run.staff} has answered" * bool(run.staff)
        _field(out, "Flagged", f"it called for a person {relative(run.flagged_at)}{answered}", "yellow")
    for alert in run.alerts:
        _field(out, "Alert", one_line(alert), "yellow")
    if run.error:
        _field(out, "Error", one_line(run.error))
    if awaited := _awaited(run):
        _field(out, "Waits for", awaited)
    if run.holder and run.due_at:
        lapses = "lapsed" if _is_past(run.due_at) else "unless renewed, lapses"
        _field(out, "Lease", f"held by {run.holder}; {lapses} {relative(run.due_at)}")
    for place, words in enumerate(_next_commands(run)):
        _field(out, "Or" if place else "Next", _command_line(cli, *words, tenant=run.tenant), "bold")


def show_heading(out: Terminal, run: Run) -> None:
    usage = run.usage
    cost = "an unknown cost" if usage.cost is None else f"${usage.cost:.4f}"
    out.line((f"Run {full_id(run)}", "bold"), f": {run.workflow} version {run.version}, for {run.caller_id}")
    out.line(
        f"Model calls: {usage.model_calls:,}, for {usage.input_tokens + usage.output_tokens:,} tokens and {cost}. "
        f"Tool calls: {usage.tool_calls:,}. Times are UTC."
    )
    out.line()


def show_table(out: Terminal, runs: Sequence[Run | Row]) -> None:
    headings = ["RUN", "WORKFLOW", "STATUS", "PHASE", "CALLER", "STARTED"]
    rows = [
        [full_id(r), f"{r.workflow} v{r.version}", r.status, r.phase, r.caller_id, relative(r.created_at)] for r in runs
    ]
    if any(remarks := [summaries.remarks(run) if isinstance(run, Run) else "" for run in runs]):
        headings, rows = [*headings, "REMARKS"], [[*row, remark] for row, remark in zip(rows, remarks, strict=True)]
    if rows:
        out.table(headings, rows)


def full_id(run: Run | Row) -> str:
    return run.id if run.tenant is None else f"{run.tenant}/{run.id}"


def _command_line(cli: Invocation, *words: str, tenant: str | None) -> str:
    """Build a command for the user to paste, with the options that it needs to find the same runs."""
    config = [] if cli.config is None else ["--config", str(cli.config)]
    return shlex.join(["phasegate", *words, *([] if tenant is None else ["--tenant", tenant]), *config])


def compact(value: object, limit: int | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if limit is None else one_line(text, limit)


def relative(moment: datetime) -> str:
    """Describe a time relative to now, such as `5 min ago` or `in 2 days`."""
    seconds = abs((moment - datetime.now(UTC)).total_seconds())
    units = ((86_400, "days"), (3_600, "h"), (60, "min"))
    size, unit = next((each for each in units if seconds >= 1.5 * each[0]), (1, "s"))
    return f"{seconds / size:.0f} {unit} ago" if _is_past(moment) else f"in {seconds / size:.0f} {unit}"


def _is_past(moment: datetime) -> bool:
    return moment <= datetime.now(UTC)


def _field(out: Terminal, label: str, text: str, style: str = "") -> None:
    out.line((f"  {label:<10} ", "dim"), (text, style))


def _family(run: Run) -> Iterator[tuple[str, str]]:
    if run.parent:
        yield "Parent", run.parent
    if run.children:
        more = [f"and {len(run.children) - 3:,} more"] * (len(run.children) > 3)
        yield "Children", ", ".join([*run.children[:3], *more])


def _votes(approval: Approval | None) -> Iterator[tuple[str, str]]:
    if approval and (score := summaries.score(approval)):
        yield "Votes", score
        for vote in approval.votes:
            cast = f"{vote.by} {'approved' if vote.approve else 'rejected'} {relative(vote.at)}"
            yield "", one_line(cast + f": {vote.reason}" * bool(vote.reason))


def _awaited(run: Run) -> str | None:
    until = f"; due {relative(run.due_at)}" if run.due_at else ""
    match run.status:
        case Status.WAITING if run.pause:
            return f"the end of {run.pause}, which holds its {'undo' if run.phase_kind == 'undo' else 'write'}"
        case Status.WAITING if run.phase_kind == "children":
            return f"its {summaries.children(run)} to end"
        case Status.NEEDS_INPUT:
            return f"a message from {run.caller_id}{until}"
        case Status.NEEDS_APPROVAL if approval := run.approval:
            expires = f"; expires {relative(approval.expires_at)}" if approval.expires_at else ""
            payload = compact(summaries.abridged(approval.payload))
            return f"the role {approval.role} to decide {payload} (approval {approval.id}{expires})"
        case Status.WAITING if _is_pending(run):
            return f"the provider to settle the operation{until}"
        case Status.WAITING if run.phase_kind != "wait":
            goes_on = any(each.batch is not None and not each.settled for each in run.operations)
            return "its next turn, or " * goes_on + f"another run's write to settle{until}"
        case Status.WAITING:
            return f"the timer or signal of {run.phase}{until}" if run.due_at else f"the signal {run.phase}"
        case Status.RUNNING if run.holder is None:
            return "a worker, or `resume`"
        case Status.OUTCOME_UNKNOWN:
            return "word of whether the write happened: look for the operation at the provider"
        case Status.LIMIT_REACHED:
            return f"`resume` or a message, having reached its limit of {run.limit}"
    return None


def _is_pending(run: Run) -> bool:
    return any(operation.status == "pending" for operation in run.operations)


def _next_commands(run: Run) -> Iterator[list[str]]:
    match run.status:
        case Status.WAITING if run.pause:
            yield ["pauses"]
        case Status.WAITING if run.phase_kind == "children":
            yield ["list", "--parent", run.id]
        case Status.NEEDS_INPUT:
            yield ["send", run.id, "yes" if run.phase_kind == "confirm" else "YOUR ANSWER"]
        case Status.HANDED_OFF if run.flagged_at:
            yield ["answer", run.id, "YOUR ANSWER", "--as", "YOUR_ID"]
            yield ["answer", run.id, "--close", "--as", "YOUR_ID"]
        case Status.NEEDS_APPROVAL if approval := run.approval:
            for verb in ("approve", "reject"):
                yield [verb, run.id, "--as", "YOUR_ID", "--role", approval.role, "--approval", approval.id]
        case Status.WAITING if run.due_at is None and run.phase_kind == "wait":
            yield ["signal", run.id, run.phase, "JSON"]
        case Status.RUNNING if run.holder and run.due_at and not _is_past(run.due_at):
            yield ["resume", run.id, "--wait"]
        case Status.RUNNING | Status.WAITING | Status.ERROR | Status.LIMIT_REACHED:
            yield ["resume", run.id]
        case Status.OUTCOME_UNKNOWN:
            yield ["resume", run.id]
            unsettled = [each for each in run.operations if each.status in ("unknown", "pending")]
            first = min(unsettled, key=lambda each: each.status != "unknown", default=None)
            which = ["--operation", first.id] if first and len(unsettled) > 1 else []
            yield ["resolve", run.id, *which, "--as", "YOUR_ID", "--done", "REFERENCE"]
            yield ["resolve", run.id, *which, "--as", "YOUR_ID", "--not-done"]

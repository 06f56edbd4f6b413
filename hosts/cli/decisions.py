"""The `approve`, `reject`, `resolve` and `answer` commands."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from phasegate.core.caller import Caller
from phasegate.core.errors import Conflict, InvalidInput, NotFound
from phasegate.hosts.cli.commands import Actor, Background, Reason, RequestId, RunId, command
from phasegate.hosts.cli.invocation import Invocation
from phasegate.hosts.option_values import json_value

if TYPE_CHECKING:
    from phasegate.engine.engine import Engine

Decider = Annotated[str, Option("--as", metavar="ID", help="Who decides.")]
Roles = Annotated[list[str], Option("--role", metavar="ROLE", help="A role of theirs. It may be repeated.")]
ApprovalId = Annotated[str | None, Option("--approval", metavar="ID", help="Decide this approval, and no later one.")]


@command()
async def approve(
    cli: Invocation,
    run_id: RunId,
    actor: Decider,
    roles: Roles,
    approval: ApprovalId = None,
    amend: Annotated[str | None, Option(metavar="JSON", help="A whole payload to approve in its place.")] = None,
    reason: Reason = None,
    request_id: RequestId = None,
    background: Background = False,
) -> int:
    """Approve what a run has asked for."""
    amendment = json_value("--amend", amend)
    if amend is not None and amendment is None:
        raise InvalidInput("--amend needs a whole payload, not null.")
    terms = {"approve": True, "amend": amendment, "reason": reason, "request_id": request_id, "background": background}
    return await _decide(cli, run_id, approval, cli.operator(actor, roles), terms)


@command()
async def reject(
    cli: Invocation,
    run_id: RunId,
    actor: Decider,
    roles: Roles,
    approval: ApprovalId = None,
    reason: Reason = None,
    request_id: RequestId = None,
    background: Background = False,
) -> int:
    """Reject what a run has asked for."""
    terms = {"approve": False, "reason": reason, "request_id": request_id, "background": background}
    return await _decide(cli, run_id, approval, cli.operator(actor, roles), terms)


@command()
async def resolve(
    cli: Invocation,
    run_id: RunId,
    actor: Decider,
    done: Annotated[str | None, Option(metavar="REFERENCE", help="It happened, under this reference.")] = None,
    not_done: Annotated[bool, Option("--not-done", help="It did not happen.")] = False,
    operation: Annotated[str | None, Option(metavar="ID", help="Which write, if several are open.")] = None,
    reason: Reason = None,
    request_id: RequestId = None,
    background: Background = False,
) -> int:
    """Say whether a write with an unknown outcome happened."""
    from phasegate.hosts.cli.display import conclude
    from phasegate.hosts.cli.engines import open_to_advance

    if (done is not None) == not_done:
        raise InvalidInput("Give one of --done REFERENCE and --not-done, after looking at the provider.")
    async with open_to_advance(cli, run_id, background=background) as (engine, _):
        terms: dict[str, Any] = {"reason": reason, "request_id": request_id, "background": background}
        run = await engine.resolve(run_id, reference=done, operation=operation, caller=cli.operator(actor), **terms)
    return conclude(cli, run)


@command()
async def answer(
    cli: Invocation,
    run_id: RunId,
    text: Annotated[str | None, Argument(metavar="TEXT", help="What to tell the run's caller.")] = None,
    close: Annotated[bool, Option("--close", help="Take it off the list of runs that need a person.")] = False,
    actor: Actor = None,
    reason: Reason = None,
    request_id: RequestId = None,
    background: Background = False,
) -> int:
    """Answer a run's caller as a person, or close a hand-off."""
    from phasegate.hosts.cli.display import conclude
    from phasegate.hosts.cli.engines import open_to_advance

    if text is None and not close:
        raise InvalidInput("Give the text of your answer, or --close, or both.")
    async with open_to_advance(cli, run_id, background=background) as (engine, _):
        terms: dict[str, Any] = {"reason": reason, "request_id": request_id, "background": background}
        run = await engine.answer(run_id, text, close=close, caller=cli.operator(actor), **terms)
    return conclude(cli, run)


async def _decide(cli: Invocation, run_id: str, wanted: str | None, who: Caller, terms: dict[str, Any]) -> int:
    from phasegate.hosts.cli.display import compact, conclude
    from phasegate.hosts.cli.engines import open_to_advance
    from phasegate.hosts.cli.summaries import abridged, sources

    async with open_to_advance(cli, run_id, background=terms["background"]) as (engine, run):
        # Decide the approval that was open when the command began, even if a newer one appeared while we started up.
        if wanted is None and run.approval is not None:
            wanted = run.approval.id
        payloads = await _requested(engine, run_id, who, until=None if wanted else run.updated_at)
        if wanted is None and not payloads:
            raise Conflict(f"Run {run_id} has no approval to decide: it is {run.status}.")
        # None is open, so pass the latest one and let the Engine explain why it is closed.
        wanted = [*payloads][-1] if wanted is None else wanted
        if wanted not in payloads:
            raise NotFound(f"Run {run_id} has no approval {wanted[:80]!r}. `phasegate show` names the open one.")
        asked, run = run.approval, await engine.decide(wanted, caller=who, **terms)
    amended = "" if terms.get("amend") is None else f", amended to {compact(terms['amend'])}"
    verb = "Approved" if terms["approve"] else "Rejected"
    if asked and not amended and (asked.approvals if terms["approve"] else asked.rejections) > 1:
        verb = "Voted to approve" if terms["approve"] else "Voted to reject"
    (cli.err if cli.json else cli.out).line((f"{verb}: ", "bold"), compact(abridged(payloads[wanted])), amended)
    for source in sources(asked) if asked and asked.id == wanted and run.approval is None else ():
        cli.out.line(("  Source     ", "dim"), source)
    return conclude(cli, run)


async def _requested(engine: "Engine", run_id: str, who: Caller, until: datetime | None) -> dict[str, object]:
    """The payload of each approval that the run has asked for, oldest first."""
    return {
        event.data["id"]: event.data["payload"]
        async for event in engine.events(run_id, caller=who)
        if event.kind == "approval" and "payload" in event.data and (until is None or event.at <= until)
    }

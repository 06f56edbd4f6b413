"""The `graph` and `check` commands."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from phasegate.core.errors import InvalidInput, WorkflowError
from phasegate.hosts.cli.commands import command
from phasegate.hosts.cli.exit_codes import FAILED, report
from phasegate.hosts.cli.fonts import quiet_fontconfig
from phasegate.hosts.cli.invocation import Invocation
from phasegate.hosts.cli.maintenance import describe_stranded, find_stranded
from phasegate.hosts.cli.terminal import safe

if TYPE_CHECKING:
    from phasegate.review.design import Design
    from phasegate.review.review import Review
    from phasegate.review.trail import Trail

Drawing = Literal["mermaid", "dot", "svg", "png", "html", "json"]
Report = Literal["text", "markdown", "mermaid", "dot", "svg", "png", "html", "json"]
Name = Annotated[str | None, Argument(metavar="WORKFLOW", help="A workflow's name, or module:name of a Workflow.")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write here. Its suffix sets the format.")
]

_DRAWINGS = {".mmd": "mermaid", ".gv": "dot", **{f".{each}": each for each in ("dot", "svg", "png", "html", "json")}}
_REPORTS = _DRAWINGS | {".md": "markdown"}


@command()
async def graph(
    cli: Invocation,
    workflow: Name = None,
    format: Annotated[Drawing | None, Option(help="Default: mermaid.")] = None,
    output: Output = None,
    run: Annotated[str | None, Option("--run", metavar="RUN", help="Mark the path that this run took.")] = None,
) -> int:
    """Draw a workflow, or the path of a run."""
    from phasegate.review.formats import render
    from phasegate.review.review import Review

    own, trail = None, None
    if run is not None:
        own, trail = await _read_run(cli, run)
    design = _only(_designs(cli, workflow or own, may_import=workflow is not None))
    if run is not None and design.workflow != own:
        raise InvalidInput(f"Run {run!r} belongs to {own!r}, not {design.workflow!r}. Leave the workflow's name out.")
    review = Review(design, trail=trail)
    chosen = format or (_DRAWINGS.get(output.suffix.lower(), "mermaid") if output else "mermaid")
    with quiet_fontconfig():
        drawing = render(review, chosen)
    cli.result = json.loads(review.design_json())
    if output is not None or chosen == "png" or not cli.json:
        _deliver(cli, drawing, output)
    elif format not in (None, "json"):
        cli.result = {"workflow": design.workflow, "format": format, "diagram": drawing}
    if not design.is_proved:
        cli.err.line(review.as_text().rstrip())
    return 0 if design.is_proved else FAILED


@command()
async def check(
    cli: Invocation,
    workflow: Name = None,
    against: Annotated[Path | None, Option(metavar="OLD.json", help="Compare with this snapshot.")] = None,
    runs: Annotated[bool, Option("--runs", help="List the unfinished runs that this code would strand.")] = False,
    format: Annotated[Report | None, Option(help="Default: text.")] = None,
    output: Output = None,
) -> int:
    """Prove that effects are guarded, and warn of risks. With no name, check every workflow.

    Exits 1 if a proof fails, if `--runs` finds any, or if the model gains reach against a snapshot from
    `graph --format json`.
    """
    from phasegate.review.findings import BLIND_SPOT

    try:
        reviews = _reviews(cli, workflow, against)
    except WorkflowError as error:  # Other commands treat this as bad input, but here it is what the check found.
        report(cli, error)
        return FAILED
    passed = all(review.passed for review in reviews)
    # Code that fails its proof cannot run at all, so there is nothing to compare.
    stranded = await find_stranded(cli, workflow) if runs and all(r.design.is_proved for r in reviews) else None
    passed = passed and not stranded
    found = {} if stranded is None else {"stranded": [run.model_dump(mode="json") for run in stranded]}
    cli.result = {"passed": passed, "workflows": [review.as_data() for review in reviews], "note": BLIND_SPOT, **found}
    chosen = format or (_REPORTS.get(output.suffix.lower(), "text") if output else "text")
    _deliver(cli, json.dumps(cli.result, indent=2) + "\n" if chosen == "json" else _report(reviews, chosen), output)
    if output is not None or chosen not in ("text", "markdown", "json"):
        for review in reviews:
            cli.err.line(review.headline if review.passed else review.as_text().rstrip())
    if stranded is not None:
        (cli.out if output is None and chosen in ("text", "markdown") else cli.err).line(describe_stranded(stranded))
    return 0 if passed else FAILED


def _reviews(cli: Invocation, workflow: str | None, against: Path | None) -> "list[Review]":
    from phasegate.review.review import Review
    from phasegate.review.snapshot import read_snapshot

    if against is None:
        return [Review(design) for design in _designs(cli, workflow)]
    old = read_snapshot(against)
    new = _only(_designs(cli, workflow or old.workflow, may_import=workflow is not None))
    if new.workflow != old.workflow and not new.gaps:
        raise InvalidInput(f"{against} is a snapshot of {old.workflow!r}, not {new.workflow!r}. Check the file's name.")
    return [Review(new, old if new.workflow == old.workflow else None)]


def _report(reviews: "list[Review]", format: str) -> str | bytes:
    from phasegate.review.findings import BLIND_SPOT
    from phasegate.review.formats import render

    if format in ("text", "markdown"):
        parts = [review.as_text() if format == "text" else review.as_markdown() for review in reviews]
        return "\n".join([*parts, BLIND_SPOT]) + "\n"
    _only([review.design for review in reviews])
    with quiet_fontconfig():
        return render(reviews[0], format)


def _designs(cli: Invocation, name: str | None, *, may_import: bool = True) -> "list[Design]":
    """Describe the named workflow, or all of them.

    Clear `may_import` for a name from a file, which must not run code.
    """
    from phasegate.engine.validate import Unproved
    from phasegate.engine.workflow import Workflow, blueprint_of
    from phasegate.hosts.app import workflows
    from phasegate.hosts.importing import import_object
    from phasegate.review.design import describe

    try:
        if name is not None and ":" in name and may_import:
            flow = import_object(name)
            if not isinstance(flow, Workflow):
                raise InvalidInput(f"{name} is a {type(flow).__name__}. Name a Workflow.")
            return [describe(blueprint_of(flow, proved=False))]
        return [
            describe(blueprint_of(each, proved=False))
            for each in workflows(cli.settings, [name] if name else None).values()
        ]
    except Unproved as failure:  # The user's Engine could not be built, so its other workflows are not available.
        return [describe(failure.blueprint)]


def _only(designs: "list[Design]") -> "Design":
    if len(designs) != 1:
        raise InvalidInput(f"Name the workflow to draw: {' or '.join(design.workflow for design in designs)}.")
    return designs[0]


async def _read_run(cli: Invocation, run_id: str) -> "tuple[str, Trail]":
    from phasegate.hosts.app import open_engine
    from phasegate.review.trail import follow

    async with open_engine(cli.settings, advances=False) as engine:
        run = await engine.get(run_id, caller=cli.operator())
        trail = follow([event async for event in engine.events(run_id, caller=cli.operator())])
    return run.workflow, trail.model_copy(update={"status": run.status.value})


def _deliver(cli: Invocation, content: str | bytes, file: Path | None) -> None:
    if file is not None:
        try:
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        except OSError as error:
            raise InvalidInput(f"{file} cannot be written ({error.strerror}). Check the folder.") from None
    elif isinstance(content, str):
        # Write UTF-8 whatever the locale, or a diagram that is redirected to a file would lose its symbols.
        if not cli.out.stream.isatty() and hasattr(cli.out.stream, "reconfigure"):
            cli.out.stream.reconfigure(encoding="utf-8")
        cli.out.write(safe(content))
    elif cli.json or sys.stdout.isatty():
        raise InvalidInput("A PNG is not text. Give it a file, with -o FILE.")
    else:
        sys.stdout.buffer.write(content)

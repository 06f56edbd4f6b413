"""The `eval` command."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from phasegate.core.errors import InvalidInput
from phasegate.hosts.cli.commands import command
from phasegate.hosts.cli.invocation import Invocation
from phasegate.hosts.cli.terminal import Terminal, one_line

if TYPE_CHECKING:
    from phasegate.hosts.evaluation.comparison import Spec
    from phasegate.hosts.evaluation.runner import Attempt

MAX_SPECS = 8
MAX_REPEATS = 100

Json = dict[str, Any]


@command("eval")
async def evaluate(
    cli: Invocation,
    cases: Annotated[
        str, Argument(metavar="CASES", help="A YAML file, or `refunds` or `gifts` for the shipped cases.")
    ],
    spec: Annotated[list[Path] | None, Option(metavar="FILE", help="Settings to try. Repeat it to compare.")] = None,
    repeats: Annotated[int, Option(metavar="N", min=1, max=MAX_REPEATS, help="Play each case this often.")] = 1,
    case: Annotated[list[str] | None, Option(metavar="ID", help="Only this case; `*` matches anything.")] = None,
    fallbacks: Annotated[bool, Option(help="Whether rules may stand in for a model that fails.")] = True,
    real_effects: Annotated[bool, Option("--real-effects", help="Call your effects, which then really write.")] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FOLDER", help="Keep the report and traces.")
    ] = None,
) -> int:
    """Play cases against a workflow, and grade them. Effects are simulated."""
    from phasegate.hosts.evaluation.case_file import locate, read_suite, select

    suite = select(read_suite(locate(cases)), case or ())
    specs = _specs(cli, spec or [])

    from phasegate.hosts.evaluation.comparison import compare

    def progress(tried: "Spec", attempt: "Attempt") -> None:
        if cli.err.stream.isatty():
            cli.err.line((f"{tried.name or 'case'}: {attempt.case} {'passed' if attempt.passed else 'failed'}", "dim"))

    report = await compare(
        suite, specs, repeats=repeats, fallbacks=fallbacks, real_effects=real_effects, folder=output, progress=progress
    )
    cli.result = report
    _show(cli.out, report)
    if report["effects"] == "simulated":
        cli.out.line("\nThe effects were simulated, so nothing was written.")
    if output is not None:
        cli.out.line(f"The report and traces are in {output}.")
    return int(report["passed"] < report["total"])


def _specs(cli: Invocation, files: list[Path]) -> list["Spec"]:
    from phasegate.hosts.evaluation.comparison import Spec
    from phasegate.hosts.model import chat_model
    from phasegate.hosts.settings import Settings, load_settings

    if len(files) > MAX_SPECS:
        raise InvalidInput(f"At most {MAX_SPECS} specs can be compared at once. Leave some out.")
    named: list[tuple[str | None, Settings]] = [(str(file), load_settings(cli.config, file)) for file in files]
    named = named or [(cli.settings.model.name, cli.settings)]
    return [Spec(name, settings, chat_model(settings.model)) for name, settings in named]


def _show(out: Terminal, report: Json) -> None:
    columns = [*report["specs"], report["baseline"]]
    names = [column["name"] for column in columns]
    ids = dict.fromkeys(each["id"] for each in report["baseline"]["cases"])
    out.table(["case", *names], ([name, *(_verdict(column, name) for column in columns)] for name in ids))
    for spec in report["specs"]:
        failed = {each["id"]: each for each in reversed(spec["cases"]) if not each["passed"]}
        if failed:
            out.line()
            out.line((f"Not passed with {spec['name']}:", "bold"))
        for name in filter(failed.__contains__, ids):
            why = failed[name]["failures"] or ["It came out right, but the fallback's rules stood in for the model."]
            out.line(f"  {name}: {one_line(' '.join(why), 400)}")
    out.line()
    out.table(["", *names], ([label, *map(cell, columns)] for label, cell in _figures(report["repeats"]).items()))


def _verdict(column: Json, case: str) -> str:
    passes = [each["passed"] for each in column["cases"] if each["id"] == case]
    return f"{sum(passes)}/{len(passes)}" if len(passes) > 1 else "pass" if all(passes) else "fail"


def _figures(repeats: int) -> dict[str, Callable[[Json], str]]:
    def pass_k(of: Json) -> str:
        return f"{of['pass_k'][str(repeats)]:.0%}" if str(repeats) in of["pass_k"] else "-"

    return {
        "passed": lambda of: f"{of['passed']} of {of['total']}",
        "pass rate (95% interval)": lambda of: "{:.0%} ({:.0%} to {:.0%})".format(of["pass_rate"], *of["interval"]),
        f"pass^{repeats}": pass_k,
        "right only with a fallback": lambda of: str(of["passed_only_with_fallback"]),
        "forbidden writes": lambda of: str(of["forbidden_writes"]),
        "model calls": lambda of: f"{of['model_calls']:,}",
        "tokens in / out": lambda of: f"{of['prompt_tokens']:,} / {of['output_tokens']:,}",
        "cost": lambda of: "unknown" if of["cost"] is None else f"${float(of['cost']):.4f}",
        "seconds a case, median / p95": lambda of: "{median:.2f} / {p95:.2f}".format(**of["seconds"]),
    }

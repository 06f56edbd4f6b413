"""Checks a case against its workflow before anything runs, so that a misspelt name costs no model call."""

from phasegate.core.errors import InvalidInput
from phasegate.engine.workflow import blueprint_of
from phasegate.hosts.cases.fixture import require_known
from phasegate.hosts.cases.format import Case
from phasegate.hosts.evaluation.subjects import Subject
from phasegate.hosts.input_schemas import signal_schemas
from phasegate.nodes.new_run import first_state


def check_case(case: Case, subject: Subject) -> None:
    try:
        _check(case, subject)
    except InvalidInput as error:
        raise InvalidInput(f"Case {case.id!r}: {error}") from None


def _check(case: Case, subject: Subject) -> None:
    expect, own, blueprints = case.expect, blueprint_of(subject.flow), [*map(blueprint_of, subject.flows)]
    case.caller  # noqa: B018 - making the Caller checks its names
    tools = [*expect.not_called, *(tool for tools in expect.called for tool in tools), *(c.tool for c in expect.calls)]
    require_known("tool", tools, {tool.name: None for each in blueprints for tool in each.tools})
    named = [*(fault.effect for fault in case.faults), *(each.effect for each in expect.operations or ())]
    effects = [write.phase for each in blueprints for write in each.writes]
    require_known("effect", [name.removeprefix("undo:") for name in named if name], effects)
    require_known("signal", [turn.signal for turn in case.turns if turn.signal], signal_schemas(subject.flow))
    require_known("phase", expect.phase, own.phases)
    first_state(own, case.input)
    subject.fixture.check(case)

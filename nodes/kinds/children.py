"""Starting a run of another workflow for each item, and waiting for them all."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from math import inf
from typing import Any, Self

from pydantic import BaseModel

from phasegate.checkpoints import allowances
from phasegate.checkpoints.runs import Row
from phasegate.checkpoints.waking import CHILDREN
from phasegate.checkpoints.work.family import Family, written_by
from phasegate.checkpoints.work.standing import Standing
from phasegate.core.errors import InvalidInput, WorkflowError
from phasegate.core.jsontext import digest
from phasegate.core.limits import Limits
from phasegate.core.run import FINISHED, Status, Usage
from phasegate.core.text import listed
from phasegate.nodes import checks
from phasegate.nodes.blueprint import Blueprint
from phasegate.nodes.calling import Function
from phasegate.nodes.contract import Edge, Outcome, Phase, Phases, State, Stop, Traits, Write
from phasegate.nodes.description import SECOND_LOOK, Description, Facts, WriteFacts, added, changed
from phasegate.nodes.new_run import first_state, new_run, reserved_id
from phasegate.nodes.step_context import StepContext
from phasegate.nodes.writes import covers
from phasegate.nodes.writes.sending import awaiting_children

MAX_CHILDREN = 1_000
MAX_DEPTH = 5


@dataclass(frozen=True)
class ChildWorkflow:
    """It is built only when needed, so a workflow can have itself as a child."""

    workflow: Any
    build: Callable[[], Blueprint]
    can_write: Callable[[], bool]
    draft: Callable[[], Blueprint]
    """Builds it even if its proof fails, so that a review can show where."""


@dataclass(eq=False, kw_only=True)
class Children(Phase):
    kind = "children"

    child: ChildWorkflow
    each: Function
    into: str | None
    of: str | None
    guards: Sequence[str] | None
    after: Sequence[str]
    then: str
    failed: str
    write: Write | None = None
    skippable: Sequence[Phase] = ()

    @cached_property
    def edges(self) -> Sequence[Edge]:
        done = Edge(self.then, "done", spends=self.of, spender=self.name, completes=True)
        second_looks = [Edge(guard.name, SECOND_LOOK) for guard in self.skippable]
        failed = Edge(self.failed, "failed", spends=self.of, voids=self.write.cover if self.write else ())
        return [done, failed, *second_looks]

    @cached_property
    def traits(self) -> Traits:
        return Traits(
            payload=self.of,
            write=self.write,
            starts=self.child.workflow,
            child_draft=self.child.draft,
            waits=True,
            needs_format_2=True,
        )

    def linked(self, phases: Phases, state: State) -> Self:
        write = None if self.of is None else Write(self.name, self.of, self.guards or (), self.after)
        skippable = [p for p in phases.values() if p.name in (self.guards or ()) and p.traits.skippable]
        return replace(self, write=write and covers.linked(write, phases, self.then), skippable=skippable)

    async def run(self, step: StepContext) -> Outcome:
        family = Family(step.work)
        if step.work.snapshot.visit.children is None and (detour := await self._start(step)) is not None:
            return detour
        children = await family.read()
        are_done = all(child.status in FINISHED for child in children)
        if (stop := _over_limit(step, children, self.child.build().limits)) is not None:
            return stop if are_done else replace(stop, waits_for=CHILDREN)
        if not are_done:
            return awaiting_children()
        return self._finish(step, children)

    async def _start(self, step: StepContext) -> Outcome | None:
        work, standing, blueprint = step.work, Standing(step.work), self.child.build()
        if len(work.snapshot.ancestors) >= MAX_DEPTH:
            raise WorkflowError(f"No child was started: children go at most {MAX_DEPTH} levels deep. Nest them less.")
        if self.write is not None and (detour := await self._detour(step, self.write)) is not None:
            return detour
        states = self._states(blueprint, await step.call(self.each, copy=True, may_yield=True))
        # A child of an earlier try stands in for its equal if it completed, or if it failed after it had written.
        earlier: defaultdict[str, list[str]] = defaultdict(list)
        for record in standing.unfinished([self.name]).values():
            for run_id, stamp in record.children.items():
                earlier[stamp].append(run_id)
        ids, new, stamps = [], [], [digest(blueprint.name, state) for state in states]
        for place, (state, stamp) in enumerate(zip(states, stamps, strict=True)):
            seed = digest(work.snapshot.seed, "child", work.snapshot.fan_outs, place)
            ids.append(earlier[stamp].pop(0) if earlier[stamp] else reserved_id(f"{self.name}-{place}", seed))
            if ids[-1] == reserved_id(f"{self.name}-{place}", seed):
                new.append(new_run(blueprint, ids[-1], step.caller, seed, state, parent=work.row))
        await Family(work).start(blueprint.name, ids, new, stamps, writes=self.write is not None)
        _grant(step)
        await work.commit()
        return None

    async def _detour(self, step: StepContext, write: Write) -> Outcome | None:
        covers.require_passes(step, write)
        if (outcome := covers.clear_the_way(step, write)) is not None:
            return outcome
        if covers.has_written(step, write):
            covers.complete(step, write)
            return self.move("done")
        return await covers.second_look(step, write, self.skippable)

    def _states(self, blueprint: Blueprint, given: object) -> list[dict[str, Any]]:
        start = f"No child was started, because of the `each` of {self.name!r}:"
        if not isinstance(given, Iterable) or isinstance(given, str | Mapping | BaseModel):
            raise WorkflowError(f"{start} it returned {type(given).__name__}. Return a list of states.")
        if len(states := [*islice(given, MAX_CHILDREN + 1)]) > MAX_CHILDREN:
            raise WorkflowError(f"{start} it gave over {MAX_CHILDREN:,} states, which is the limit. Give fewer.")
        try:
            return [first_state(blueprint, state) for state in states]
        except InvalidInput as error:
            raise WorkflowError(f"{start} {error}") from None

    def _finish(self, step: StepContext, children: list[Row]) -> Outcome:
        work, standing = step.work, Standing(step.work)
        stamps = dict(zip(work.snapshot.children, work.snapshot.visit.children or (), strict=True))
        completed = [child for child in children if child.status is Status.COMPLETED]
        if Family(work).finish(children):
            standing.make_final()  # nothing is undone across runs
        is_whole = len(completed) == len(stamps)
        self._store_outputs(step, children, completed, is_whole)
        if self.write is not None:
            record = standing.remember(self.name, self.write.of, None, is_partial=not is_whole)
            record.children |= {c.id: stamps[c.id] for c in children if c.status is Status.COMPLETED or written_by(c)}
            if is_whole:
                covers.complete(step, self.write)
        return self.move("done" if is_whole else "failed")

    def _store_outputs(self, step: StepContext, children: list[Row], completed: list[Row], is_whole: bool) -> None:
        """If a child that failed has no output that fits, the field takes only those of the children that completed."""
        if self.into is None:
            return
        work, part = step.work, "output" if self.child.build().output else "state"
        for some in (children, completed):
            try:
                work.state.replace(work.snapshot.state | {self.into: [getattr(c.snapshot, part) for c in some]})
                return
            except ValueError as error:
                if is_whole or some is completed:
                    cause = f"The children's outputs do not fit state.{self.into} ({error})."
                    raise WorkflowError(f"{cause} Make it a list of what their workflow's `output` gives.") from None

    def problems(self, phases: Phases, state: State) -> Iterator[str]:
        yield from checks.functions("ctx", each=self.each)
        yield from checks.field(self.into, state)
        yield from checks.field(self.of, state)
        if (self.of is None or self.guards is None) and (
            self.child.can_write() or self.of or self.guards or self.after
        ):
            yield (
                f"starts {self.child.workflow.name}, so it writes if that does. Give it both `of` and `guards`, as "
                "for an effect. If the child's own guards are enough, say so with guards=[]."
            )
        if self.of is not None:
            yield from checks.guards(self.name, self.of, self.guards or (), self.after, phases)

    def describe(self) -> Description:
        return ChildrenDescription(
            **self.described("into", "of", "after"),
            guards=[*(self.guards or ())],
            workflow=self.child.workflow.name,
            writes=self.child.can_write(),
        )


def _grant(step: StepContext) -> None:
    work = step.work
    work.also(allowances.grant(work.lease.db, work.row.thread, step.limits, work.snapshot.usage))


def _over_limit(step: StepContext, children: Sequence[Row], theirs: Limits) -> Stop | None:
    """The stop for a parent whose children have used up its tokens or its money."""
    for name in ("tokens", "cost"):
        left = _left(name, step.limits, step.work.snapshot.usage)
        stopped = [child.snapshot for child in children if child.status is Status.LIMIT_REACHED]
        if stopped := [each for each in stopped if each.stop and each.stop.limit == name]:
            _grant(step)  # the limit may have been raised since
        # A child that has less left than its parent was stopped by a limit of its own.
        if left < 0 or (left < inf and any(left <= _left(name, theirs, each.usage) for each in stopped)):
            reply = f"I reached this run's limit of {name}, {getattr(step.limits, name):,}, before finishing."
            return Stop(Status.LIMIT_REACHED, reply=reply, limit=name)
    return None


def _left(name: str, limits: Limits, usage: Usage) -> float:
    return float(getattr(limits, name) or inf) - float(
        allowances.tokens(usage) if name == "tokens" else usage.cost or 0
    )


class ChildrenDescription(Description, kind="children"):
    loosened_by = {"of": changed, "workflow": changed, "writes": added}

    workflow: str
    writes: bool
    into: str | None
    of: str | None
    guards: list[str]
    after: list[str]

    @cached_property
    def facts(self) -> Facts:
        caption, write = [f"children: runs {self.workflow} for each item"], self._write()
        if write is not None:
            caption += [f"writes {self.of}", f"guards: {', '.join(self.guards)}" if self.guards else "no guard here"]
            caption += [f"after: {', '.join(self.after)}"] * bool(self.after)
        return Facts(
            look="wait" if write is None else "effect",
            caption=caption,
            second_looks=[edge for edge in self.edges if edge.label == SECOND_LOOK],
            acts=True,
            write=write,
            starts=self.workflow,
        )

    def _write(self) -> WriteFacts | None:
        if self.of is None:
            return None
        safeguards = [
            f"Guards: {listed(self.guards)}.",
            *[f"Once in the run: {listed(self.after)}."] * bool(self.after),
        ]
        safeguards.append(f"The writes are made by runs of {self.workflow}, under its own guards too.")
        return WriteFacts(
            self.of,
            self.guards,
            self.after,
            safeguards,
            recovery=["Each child settles its own writes."],
            afterwards=["A parent never undoes what its children have written."],
            made_on=["done"] * self.writes,
            partly_on=["failed"] * self.writes,
        )

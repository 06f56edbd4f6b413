"""Playing a scenario once for every point at which its process could die."""

import secrets
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from phasegate.core.errors import InvalidInput
from phasegate.core.run import Run, Status
from phasegate.core.text import explain
from phasegate.testing.comparing import first_difference, lasting, shown
from phasegate.testing.process import Trial, trial

Scenario = Callable[[], Awaitable[Iterable[object]]]


@dataclass(frozen=True)
class Sweep:
    """The result of a `crash_sweep` that passed."""

    cuts: Sequence[str]
    """A description of each point at which the process was made to crash."""
    unknown: Sequence[str]
    """The cuts after which a run stopped as `outcome_unknown`. Nothing was written twice in those either."""


@dataclass(frozen=True)
class _Played:
    points: list[str]
    writes: list[object]
    outcomes: list[dict[str, Any]]

    @property
    def is_unknown(self) -> bool:
        return any(outcome["status"] == Status.OUTCOME_UNKNOWN for outcome in self.outcomes)


async def crash_sweep(scenario: Scenario, *, only: int | None = None) -> Sweep:
    """Play a scenario once for each point at which its process could crash, and check that no crash changes it.

    The points, called cuts, are just before and just after each commit, effect and `record`. After each crash the runs
    are resumed. The writes and each run's outcome must then be the same as with no crash.

    Args:
        scenario: An async function that makes its own fakes and Harness, drives its runs, and returns the writes
            that its fakes received.
        only: The number of one cut to repeat alone, as a failure's message gives it.

    Raises:
        AssertionError: If a crash repeats or loses a write, or changes an outcome.
        InvalidInput: If the scenario moves no run, returns no list, or gives different writes each time, or if
            `only` is out of range.
    """
    seed = secrets.token_hex(8)
    whole, again = await _play(scenario, Trial(seed)), await _play(scenario, Trial(seed))
    if not whole.points:
        raise InvalidInput("The scenario moved no run. Make the Harness inside it, so that each cut starts afresh.")
    if _wrong_writes(again, whole) or len(again.outcomes) != len(whole.outcomes):
        raise InvalidInput(
            f"With no crash, the scenario returned {shown(whole.writes)} and then {shown(again.writes)}. "
            "Make its fakes inside it, and leave times and random ids out of the writes that it returns."
        )
    if only is not None and not 1 <= only <= len(whole.points):
        raise InvalidInput(f"`only` must be from 1 to {len(whole.points)}, the number of this scenario's cuts.")
    cuts, unknown = [], []
    for number in range(1, len(whole.points) + 1) if only is None else [only]:
        playing, cause = Trial(seed, cut=number), None
        try:
            played = await _play(scenario, playing)
            fault = _wrong_writes(played, whole) or _wrong_outcome(played, whole, again)
        except Exception as error:
            fault, cause = f"the scenario failed with {explain(error)}", error
        point = (playing.points if len(playing.points) >= number else whole.points)[number - 1]
        if fault is not None:
            raise AssertionError(
                f"Cut {number} of {len(whole.points)}, {point}: {fault}\n"
                f"To repeat this cut alone: crash_sweep(scenario, only={number})"
            ) from cause
        cuts.append(point)
        unknown += [point] * played.is_unknown
    return Sweep(cuts, unknown)


async def _play(scenario: Scenario, playing: Trial) -> _Played:
    token = trial.set(playing)
    try:
        writes = await scenario()
    finally:
        trial.reset(token)
    if not isinstance(writes, Iterable) or isinstance(writes, str | Mapping):
        raise InvalidInput("The scenario must return a list of the writes that its fakes received, or [] for none.")
    runs = sorted(playing.runs.values(), key=lambda run: (run.id, run.tenant or ""))
    return _Played(playing.points, deepcopy([*writes]), [_outcome(run) for run in runs])


def _outcome(run: Run) -> dict[str, Any]:
    sent = [each for each in run.operations if each.status != "never_sent"]
    operations = [each.model_dump(include={"phase", "payload", "status", "settled"}) for each in sent]
    told = {"status": run.status, "phase": run.phase, "operations": operations, "reply": run.reply}
    return {name: lasting(value) for name, value in (told | {"state": run.state, "output": run.output}).items()}


def _wrong_writes(played: _Played, whole: _Played) -> str | None:
    missing = whole.writes[:]
    for write in played.writes:
        if write not in missing:
            what = "happened twice" if write in whole.writes else "was made that is not made without the crash"
            return f"a write {what}: {shown(write)}. The writes were {shown(played.writes)}, not {shown(whole.writes)}."
        missing.remove(write)
    return f"a write was lost: {shown(missing[0])}." if missing and not played.is_unknown else None


def _wrong_outcome(played: _Played, whole: _Played, again: _Played) -> str | None:
    if played.is_unknown:  # this is the right outcome if the write can be neither looked up nor resent
        return None
    if len(played.outcomes) != len(whole.outcomes):
        return f"there were {len(played.outcomes)} runs, not {len(whole.outcomes)}."
    for found, wanted, second in zip(played.outcomes, whole.outcomes, again.outcomes, strict=True):
        for name in wanted:
            # Ignore a value that differs even between two trials with no crash.
            if wanted[name] == second[name] and (difference := first_difference(name, found[name], wanted[name])):
                return f"the run's {difference}."
    return None

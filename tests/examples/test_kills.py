"""The trip and accounts payable survive a real `kill -9` at every step, on Postgres.

One process starts a run for each point, which is just before a commit, a provider's call or a `record`. It holds the
first run at the first point, the second at the second, and so on, and is then killed. The test's process goes on.
"""

import asyncio
import os
import pickle
import signal
from contextlib import nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field

import pytest

from examples import payables, trip
from phasegate import Caller, Declined, Engine
from phasegate.engine.hooks import Hooks
from phasegate.nodes.calling import invoke
from phasegate.nodes.writes import sending
from tests.support.flows import advance
from tests.support.forks import exit_code, process

OPERATOR = Caller.operator("ops")
INVOICES = 3
HELD = ["flight to Oslo", "hotel in Oslo"]


class Broke(trip.Agency):
    def order(self, what, key):
        if what.startswith("charge"):
            raise Declined("The card was refused.")
        return super().order(what, key)


def provider_for(story, run_id):
    if story == "batch":
        lines = [payables.Line(invoice=f"{run_id} {n}", cents=100) for n in range(INVOICES)]
        return payables.Office({line.invoice: line for line in lines})
    return trip.Agency() if story == "booked" else Broke()


async def see_through(engine, story, run_id):
    """Take a run from wherever it stands to its end. Its caller has the same id, which finds its provider."""
    flow, state = (payables.flow, {}) if story == "batch" else (trip.flow, {"trip": {"city": "Oslo", "dollars": 500}})
    run = await engine.start(flow, state=state, caller=Caller(run_id), id=run_id)
    if run.status == "running":
        run = await engine.resume(run_id, caller=OPERATOR)
    if run.status == "needs_input":
        run = await engine.send(run_id, "Yes, book it", caller=Caller(run_id))
    while run.status == "needs_approval":
        voter = Caller(f"approver {len(run.approval.votes)}", {"payables"})
        run = await engine.decide(run.approval.id, approve=True, caller=voter)
    return run


@dataclass
class Cut:
    number: int | None
    points: list[str] = field(default_factory=list)
    is_reached: asyncio.Event = field(default_factory=asyncio.Event)


cut: ContextVar[Cut] = ContextVar("cut")


class Holding(Hooks):
    calls_under_way = 0

    async def reach(self, point):
        (own := cut.get()).points.append(point)
        if own.number is not None and len(own.points) >= own.number:
            own.is_reached.set()
            await asyncio.Future()

    async def before_commit(self, commit):
        await self.reach("commit")

    def stand_in(self, phase, option, given):
        async def call(*arguments):
            await self.reach(f"{option} {phase}")
            self.calls_under_way += 1
            try:
                return await invoke(given, *arguments)
            finally:
                self.calls_under_way -= 1

        return call if option in ("send", "record") else given


def opening(providers):
    return lambda caller: nullcontext(providers[caller.id])


async def die_at_every_point(url, story, file):
    providers, hooks = {}, Holding()

    class Doomed(Engine):
        def _make_hooks(self):
            return hooks

    async def play(own):
        cut.set(own)
        run_id = f"cut-{own.number}"
        providers[run_id] = provider_for(story, run_id)
        await see_through(engine, story, run_id)

    async with Doomed(url, [trip.flow, payables.flow], deps=opening(providers), lease_seconds=600) as engine:
        await play(whole := Cut(None))
        held = []
        for own in map(Cut, range(1, len(whole.points) + 1)):
            held.append(asyncio.create_task(play(own)))
            await own.is_reached.wait()
        while hooks.calls_under_way:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        file.write_bytes(pickle.dumps((whole.points, providers)))  # the providers outlive the process
        os.kill(os.getpid(), signal.SIGKILL)


async def after_the_kill(engine_on, url, story, file):
    """A new Engine, the points, and the provider of each run as the kill left it."""
    providers = {}
    engine = await engine_on(url, trip.flow, payables.flow, deps=opening(providers))
    with process(die_at_every_point, url, story, file) as child:
        assert await exit_code(child) == -signal.SIGKILL
    points, found = pickle.loads(file.read_bytes())
    providers |= found
    advance(engine, minutes=11)
    return engine, points, providers


def assert_truthful(run, agency):
    for each in run.operations:
        assert each.status not in ("done", "undone") or each.id in agency.done
        assert each.status != "undone" or f"cancel {each.phase} {each.reference}" in agency.done.values()


@pytest.mark.parametrize(
    ("story", "status", "writes", "unknown"),
    [
        ("booked", "completed", [*HELD, "charge $500"], 0),
        ("refused", "refused", [*HELD, "cancel hotel ref-2", "cancel flight ref-1"], 2),
    ],
)
async def test_a_trip_survives_a_kill_at_every_step(
    engine_on, postgres_url, tmp_path, monkeypatch, story, status, writes, unknown
):
    monkeypatch.setattr(sending, "RESEND_PAUSES", (0, 0))
    engine, points, agencies = await after_the_kill(engine_on, postgres_url, story, tmp_path / "providers")
    assert (sum(point.startswith("send") for point in points), len(agencies)) == (
        len(writes) + bool(unknown),
        len(points) + 1,
    )
    for run in await engine.list(caller=OPERATOR):
        assert_truthful(run, agencies[run.id])
    resolved = 0
    for run_id, agency in agencies.items():
        run = await see_through(engine, story, run_id)
        if run.status == "outcome_unknown":  # the refusal of a resent charge does not prove that the first one failed
            advance(engine, minutes=1)
            run, resolved = await engine.resolve(run_id, reference=None, caller=OPERATOR), resolved + 1
        assert (run_id, run.status, [*agency.done.values()]) == (run_id, status, writes)
        assert_truthful(run, agency)
    assert resolved == unknown


async def test_an_approved_batch_survives_a_kill_at_every_step(engine_on, postgres_url, tmp_path, monkeypatch):
    monkeypatch.setattr(sending, "RESEND_PAUSES", (0, 0))
    engine, points, offices = await after_the_kill(engine_on, postgres_url, "batch", tmp_path / "providers")
    assert (points.count("send pay"), points.count("record pay")) == (INVOICES, INVOICES)
    assert {len(office.transfers) for office in offices.values()} == {*range(INVOICES + 1)}
    for run_id, office in offices.items():
        run = await see_through(engine, "batch", run_id)
        assert (run_id, run.phase, len(office.transfers), office.unpaid) == (run_id, "paid", INVOICES, {})
        assert {each.id for each in run.operations if each.status == "done"} == office.transfers.keys()
    assert (await engine.caps(caller=OPERATOR))[0].used == 100 * INVOICES * len(offices)

"""A run that uses nothing new must cost no more statements than it did in the first release."""

from pydantic import BaseModel
from sqlalchemy import event

from phasegate import Caller, Context, Receipt, Status, Workflow

# `statements`, run on the first release. The start and end of a transaction each count as one.
FIRST_RELEASE = {
    "sqlite": {"start": 9, "message": 19, "approval": 21, "effect": 40},
    "postgresql": {"start": 2, "message": 15, "approval": 15, "effect": 29},
}


class Expense(BaseModel):
    cents: int = 1_200


def expenses():
    flow = Workflow("expenses", Context[Expense, None])
    flow.confirm("confirm", of="cents", ask="Shall I ask for it?", yes="approve", no="end", other="end")
    flow.approval("approve", of="cents", role="manager", approved="payday", rejected="end")
    flow.wait("payday", signal=dict, then="pay")
    options = {"key": str, "lookup": lambda *_: None, "check": lambda *_: None, "record": lambda *_: None}
    write = flow.effect(name="pay", of="cents", guards=["confirm", "approve"], then="end", declined="end", **options)
    write(lambda ctx, cents, operation_id: Receipt("paid"))
    flow.end("end", Status.COMPLETED)
    return flow


async def statements(engine):
    seen, counts, ana = [], {}, Caller("ana")
    event.listen(engine._db._engine.sync_engine, "before_cursor_execute", lambda *given: seen.append(given[2]))

    async def count(name, call):
        run = await call
        counts[name] = len(seen) - sum(counts.values())
        return run

    run = await count("start", engine.start("expenses", "Lunch, 12 euros", caller=ana))
    run = await count("message", engine.send(run.id, "yes", caller=ana))
    await count("approval", engine.decide(run.approval.id, approve=True, caller=Caller("ben", {"manager"})))
    run = await count("effect", engine.signal(run.id, "payday", caller=ana))
    assert [each.status for each in run.operations] == ["done"]
    return counts


async def test_a_run_that_uses_nothing_new_costs_no_more_statements(open_engine, db_url):
    counts = await statements(await open_engine(expenses(), lease_seconds=600))  # so that no heartbeat is counted
    before = FIRST_RELEASE[db_url.partition(":")[0]]
    assert {name: count for name, count in counts.items() if count > before[name]} == {}

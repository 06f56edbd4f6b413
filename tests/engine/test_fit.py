from typing import Literal

import pytest
from pydantic import BaseModel, create_model
from sqlalchemy import select, update

from phasegate import Context, Status, Workflow
from phasegate.checkpoints.tables import runs
from phasegate.errors import Incompatible
from tests.support.flows import ANA, OPS


class Order(BaseModel):
    size: str = "large"


def orders(state):
    flow = Workflow("orders", Context[state, None])
    flow.wait("ask", then="done")
    flow.end("done", Status.COMPLETED)
    return flow


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"size": (int, 0)}, "size: Input should be a valid integer"),
        ({"size": (Literal["small"], "small")}, "size: Input should be 'small'"),
        ({"size": (str, ""), "colour": (str, ...)}, "colour: Field required"),
        ({"colour": (str, "")}, "a value in state.size, which no longer exists"),
    ],
)
async def test_state_that_no_longer_fits_is_refused_by_field_and_the_row_is_untouched(open_engine, fields, named):
    run = await (await open_engine(orders(Order))).start("orders", caller=ANA)
    engine = await open_engine(orders(create_model("Order", **fields)))
    before = await engine._db.read(select(runs))
    with pytest.raises(Incompatible, match=named):
        await engine.send(run.id, "go", caller=ANA)
    assert await engine._db.read(select(runs)) == before


async def test_a_new_optional_field_just_works(open_engine):
    run = await (await open_engine(orders(Order))).start("orders", caller=ANA)
    engine = await open_engine(orders(create_model("Order", __base__=Order, colour=(str, "red"))))
    assert (await engine.send(run.id, "go", caller=ANA)).state == {"size": "large", "colour": "red"}


async def test_a_damaged_row_is_refused_by_name_and_stops_no_other_run(open_engine):
    engine = await open_engine(orders(Order))
    for run_id in ("damaged", "sound"):
        await engine.start("orders", caller=ANA, id=run_id, background=True)
    await engine._db.write(update(runs).where(runs.c.id == "damaged").values(snapshot="{"))
    with pytest.raises(Incompatible, match="Run damaged cannot be read"):
        await engine.resume("damaged", caller=OPS)
    assert [run.id for run in await engine.tick()] == ["sound"]
    assert [(run.id, run.error is None) for run in await engine.list(caller=OPS)] == [
        ("sound", True),
        ("damaged", False),
    ]

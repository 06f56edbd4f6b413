import asyncio
from dataclasses import fields, replace

import pytest
from pydantic import ValidationError

from phasegate import Limits
from phasegate.errors import InvalidInput
from phasegate.graphs.gifts import GiftSettings, open_deps, stores, workflow
from phasegate.graphs.gifts.settings import GiftLimits
from tests.support.gifts import TEAS, Shelf, titles

TEA = "She loves tea. Up to $50."


async def test_stores_are_asked_at_once(open_chat):
    barrier = asyncio.Barrier(3)

    class Waiting(Shelf):
        async def search(self, query, **options):
            await barrier.wait()
            return self.products

    run = await (await open_chat(*(Waiting(each, name=each.id) for each in TEAS)))(TEA)
    assert len(titles(run)) == 3


@pytest.mark.parametrize("trouble", ["late", ConnectionError("key=hunter2")])
async def test_a_failed_store_is_named_and_not_waited_for_again(open_chat, monkeypatch, caplog, trouble):
    monkeypatch.setattr(stores, "STORE_SECONDS", 0.5)
    broken = Shelf(name="outlet", trouble=trouble)
    run = await (await open_chat(Shelf(*TEAS[:2]), broken))(TEA)
    assert (len(titles(run)), run.state["search"]["count"], broken.searches) == (2, 3, 1)
    assert "outlet" in run.reply
    assert "outlet" in " ".join(run.notes)
    assert "hunter2" not in run.model_dump_json() + caplog.text


async def test_all_stores_failing_is_not_nothing_found(open_chat):
    chat = await open_chat(shelf := Shelf(*TEAS, trouble=OSError()))
    run = await chat(TEA)
    assert run.status == "needs_input"
    assert "could not search" in run.reply
    shelf.trouble = None
    assert (await chat("try again")).status == "completed"


async def test_with_no_usable_store_the_error_names_the_setting(tmp_path):
    (file := tmp_path / "shop.csv").write_text("title,price,image\nTea,5,https://shop.example/tea.jpg\n")
    with pytest.raises(InvalidInput, match=r"(?s)gifts\.stores.*'mine'.*`currency"):
        async with open_deps(GiftSettings(stores=[{"name": "mine", "file": file}])):
            pass


async def test_one_unusable_store_gives_a_partial_result(open_chat, tmp_path):
    chat = await open_chat(
        settings=GiftSettings(stores=[stores.SAMPLE[0], {"name": "gone", "file": tmp_path / "no.csv"}])
    )
    run = await chat(TEA)
    assert run.status == "completed"
    assert "no answer from gone" in run.reply
    assert "sample" not in " ".join(run.notes)


def test_any_limit_can_be_set_and_the_rest_keep_their_defaults():
    assert {*GiftLimits.model_fields} == {field.name for field in fields(Limits)}
    assert workflow(GiftSettings(limits={"calls": 2})).limits == replace(Limits(steps=12, seconds=15), calls=2)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"rates": {"EUR": 1.08}}, "EUR/USD"),
        ({"rates": {"EUR/USD": 0}}, "greater"),
        ({"limits": {"steps": 0}}, "greater"),
        ({"limits": {"step": 3}}, "Extra"),
        ({"stores": [{"name": "a", "file": "a.csv"}] * 2}, "two stores"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        GiftSettings(**settings)

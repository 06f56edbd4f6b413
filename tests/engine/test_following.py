"""Deltas reach those who ask for them, in order with the journal, and are never stored."""

import asyncio

import pytest
from sqlalchemy import select

from phasegate.checkpoints import tables
from tests.support.flows import ANA, journal
from tests.support.tutor import CUT_OFF, Typist, tutor

SHOWN = ("delta", "discard", "reply")


def shown(events):
    return [(event.kind, event.data.get("text")) for event in events if event.kind in SHOWN]


async def follow(engine, into, **options):
    async for event in engine.events("lesson", caller=ANA, follow=True, **options):
        await into.put(event)


async def until(queue, text):
    heard = []
    while not heard or heard[-1][1] != text:
        heard += shown([await queue.get()])
    return heard


async def test_a_watcher_gets_deltas_only_if_it_asks_and_the_journal_never_has_them(quick_engine):
    engine = await quick_engine(tutor(), model=Typist(answers=[["It is", " four."]] * 2), stream=True)
    with engine.watch((asked := []).append, deltas=True):
        run = await engine.start("tutor", "2+2", caller=ANA)
    with engine.watch((plain := []).append):
        await engine.start("tutor", "2+2", caller=ANA)

    welcome, reply = ("reply", "Welcome."), ("reply", "It is four.")
    assert shown(asked) == [welcome, ("delta", "It is"), ("delta", " four."), reply]
    assert shown(plain) == shown(await journal(engine, run)) == [welcome, reply]


async def test_a_follower_who_joins_halfway_gets_the_reply_so_far_without_what_was_discarded(quick_engine):
    go_on, watched, late, plain = asyncio.Event(), asyncio.Queue(), asyncio.Queue(), asyncio.Queue()
    model = Typist(answers=[["Five", CUT_OFF], ["It", " is", go_on, " four."]])
    engine = await quick_engine(tutor(), model=model, stream=True)
    async with asyncio.TaskGroup() as tasks:
        with engine.watch(watched.put_nowait, deltas=True):
            tasks.create_task(engine.start("tutor", "2+2", caller=ANA, id="lesson"))
        assert (await until(watched, " is"))[1:3] == [("delta", "Five"), ("discard", None)]
        tasks.create_task(follow(engine, late, deltas=True))
        tasks.create_task(follow(engine, plain))
        assert await until(late, "It is") == [("reply", "Welcome."), ("delta", "It is")]
        go_on.set()

    assert await until(late, "It is four.") == [("delta", " four."), ("reply", "It is four.")]
    assert await until(plain, "It is four.") == [("reply", "Welcome."), ("reply", "It is four.")]
    afterwards = [event async for event in engine.events("lesson", caller=ANA, follow=True, deltas=True)]
    assert shown(afterwards) == [("reply", "Welcome."), ("reply", "It is four.")]


async def test_followers_are_told_to_discard_the_text_of_a_step_that_a_shutdown_cuts_short(quick_engine):
    stalled, watched = asyncio.Event(), asyncio.Queue()
    engine = await quick_engine(tutor(), model=Typist(answers=[["It is", stalled]]), stream=True)
    with engine.watch(watched.put_nowait, deltas=True):
        turn = asyncio.create_task(engine.start("tutor", "2+2", caller=ANA))
    await until(watched, "It is")
    await engine._driver.drain(at_once=True)
    await asyncio.wait([turn])
    assert shown(watched.get_nowait() for _ in range(watched.qsize())) == [("discard", None)]


@pytest.mark.parametrize("url", ["sqlite_url", "postgres_url", "pgbouncer_url"])
async def test_streamed_text_reaches_a_follower_on_another_engine_and_is_not_kept(engine_on, request, url):
    go_on, seen, url = asyncio.Event(), asyncio.Queue(), request.getfixturevalue(url)
    writer = await engine_on(url, tutor(), model=Typist(answers=[["It is", go_on, " four."]]), stream=True)
    reader = await engine_on(url, tutor())
    await reader.start("tutor", "2+2", caller=ANA, id="lesson", background=True)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(follow(reader, seen, deltas=True))
        tasks.create_task(writer.tick())
        assert await until(seen, "It is") == [("reply", "Welcome."), ("delta", "It is")]
        go_on.set()
    assert "discard" not in [kind for kind, _ in await until(seen, "It is four.")]
    await writer._driver.followers.close()
    assert await reader._db.read(select(tables.streams)) == []

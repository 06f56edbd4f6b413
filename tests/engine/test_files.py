"""A message can carry files."""

from datetime import timedelta

import pytest
from sqlalchemy import select

from phasegate import Caller, File
from phasegate.checkpoints import files as stored
from phasegate.checkpoints import tables
from phasegate.core.files import MAX_FILE_BYTES
from phasegate.errors import InvalidInput, NotFound
from tests.support.flows import ANA, OPS, echo, journal

PHOTO = File(b"\x89PNG cracked", "image/png", "teapot.png")
NOTE = File("héllo".encode(), "text/plain")


def collecting():
    seen = []

    async def work(ctx):
        seen.append((await ctx.files(), await ctx.files(latest=True)))

    return echo(work), seen


async def test_code_reads_a_messages_files_which_are_stored_once_outside_the_journal(open_engine):
    flow, seen = collecting()
    engine = await open_engine(flow)
    run = await engine.start(flow, "See this", files=[PHOTO], caller=ANA)
    await engine.send(run.id, "", files=[NOTE, PHOTO], caller=ANA)
    await engine.send(run.id, "That is all", caller=ANA)
    assert seen == [([PHOTO], [PHOTO]), ([PHOTO, NOTE], [NOTE, PHOTO]), ([PHOTO, NOTE], [])]
    assert len(await engine._db.read(select(tables.files))) == 2

    [told] = (await journal(engine, run, "message"))[0].data["files"]
    assert told == {"id": told["id"], "media_type": "image/png", "name": "teapot.png", "size": 12}
    assert await engine.file(run.id, told["id"], caller=ANA) == PHOTO
    for caller, file_id in ((Caller("stranger"), told["id"]), (ANA, "other"), (ANA, "\0")):
        with pytest.raises(NotFound):
            await engine.file(run.id, file_id, caller=caller)


async def test_files_wait_with_a_background_input(open_engine):
    flow, seen = collecting()
    engine = await open_engine(flow)
    await engine.start(flow, files=[File(PHOTO.data, "IMAGE/PNG; x=1", PHOTO.name)], caller=ANA, background=True)
    await engine.tick()
    assert seen == [([PHOTO], [PHOTO])]


async def test_files_go_with_erase_and_prune(open_engine):
    engine = await open_engine(echo())
    await engine.start("echo", "one", files=[PHOTO], caller=ANA)
    await engine.start("echo", "bye", files=[NOTE], caller=Caller("bo"))
    await engine.erase("ana", caller=OPS)
    assert [row["media_type"] for row in await engine._db.read(select(tables.files))] == ["text/plain"]
    await engine.prune(older_than=timedelta(0), caller=OPS)
    assert await engine._db.read(select(tables.files)) == []


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([File(b"MZ", "application/x-msdownload")], "cannot carry. Convert it to one of image/png"),
        ([File(b"<svg/>", "image/svg+xml")], "cannot carry"),
        ([File(b"", "image/png")], "no content"),
        ([File("text", "text/plain")], "no content"),
        ([File(b"x", "image/png", "a\nb")], "name"),
        ([PHOTO] * 11, "11 files, and the limit is 10"),
        ([File(bytes(MAX_FILE_BYTES + 1), "image/png", "big.png")], "'big.png' has 10,000,001 bytes"),
        ([File(bytes(MAX_FILE_BYTES), "image/png")] * 3, "30,000,000 bytes, and the limit is 20,000,000"),
        (PHOTO, "list of Files"),
        ([b"bytes"], "list of Files"),
    ],
)
async def test_files_past_the_limits_are_refused_and_nothing_is_stored(quick_engine, files, cause):
    engine = await quick_engine(echo())
    with pytest.raises(InvalidInput, match=cause):
        await engine.start("echo", "See this", files=files, caller=ANA)
    assert await engine.list(caller=OPS) == []


async def test_a_run_that_is_full_of_files_refuses_the_whole_message(open_engine, monkeypatch):
    monkeypatch.setattr(stored, "MAX_RUN_BYTES", 15)
    engine = await open_engine(echo())
    run = await engine.start("echo", "one", files=[PHOTO], caller=ANA)
    await engine.send(run.id, "the same again", files=[PHOTO], caller=ANA)
    with pytest.raises(InvalidInput, match="this one is full"):
        await engine.send(run.id, "three", files=[NOTE], caller=ANA)
    assert (await engine.get(run.id, caller=ANA)).state["found"] == ["one", "the same again"]

"""A rolling deploy from the first release, under load: `python -m benchmarks.deploy`. Exits 1 if anything is lost."""

import argparse
import asyncio
import random
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from time import monotonic

from benchmarks.deploy.fleet import Fleet, unpack
from benchmarks.deploy.node import diaries
from benchmarks.faults import checks, plan
from benchmarks.faults.people import People, Story, insist
from benchmarks.faults.provider import Provider
from benchmarks.server import postgres
from phasegate import Caller, Engine, Status

FIRST_RELEASE = "c96cf5e"
AT_ONCE, DIARISTS = 24, 6
PAGES, PAGE_CHARS = 12, 4_000  # so that each diary outgrows the old format
STAGE_SECONDS = 8
PATIENCE_SECONDS = 180
_SLOW = ("timeout", "500 unpaid")  # with the product's own timeouts, these take minutes to settle


async def roll(fleet: Fleet, url: str) -> None:
    """The steps of docs/operations.md, with one old process killed instead of stopped."""
    await asyncio.sleep(STAGE_SECONDS)
    began = monotonic()
    async with Engine(url, [diaries], migrate=True):
        print(f"The tables were upgraded in {monotonic() - began:.1f} s, under load.", flush=True)
    for number in (1, 2, 3):
        await fleet.add(f"new-{number}")
        await asyncio.sleep(STAGE_SECONDS)
        await fleet.remove(f"old-{number}", kill=number == 2)
    await asyncio.sleep(STAGE_SECONDS / 2)


async def keep_a_diary(fleet: Fleet, name: str, rng: random.Random) -> str | None:
    """What was lost, if anything was. Half of the pages are left to workers."""
    caller, pages = Caller(name), [*(rng.randbytes(PAGE_CHARS // 2).hex() for _ in range(PAGES)), "The end."]
    await insist(partial(fleet.start, "diaries", id=name, caller=caller))
    for number, page in enumerate(pages):
        options = {"request_id": f"page-{number}", "background": rng.random() < 0.5}
        await insist(partial(fleet.send, name, page, caller=caller, **options))
        await asyncio.sleep(rng.uniform(0, 1.5))
    while (run := await insist(partial(fleet.get, name, caller=caller))).status is not Status.COMPLETED:  # noqa: ASYNC110
        await asyncio.sleep(0.4)
    return (
        None
        if run.state["pages"] == pages
        else f"{name}: has {len(run.state['pages'])} pages, or others, of {len(pages)}"
    )


async def deploy(url: str, folder: Path, commit: str, rng: random.Random) -> dict[str, list[str]]:
    planned = plan.refunds(2_000, rng)
    refunds = [replace(r, provider_faults=tuple(f for f in r.provider_faults if f not in _SLOW)) for r in planned]
    plan.write_shop(refunds, folder / "shop.json")
    (folder / "told").touch()
    waiting, numbers, stories, kept = iter(refunds), count(1), list[Story](), list[str | None]()

    async def refund() -> None:
        stories.append(story := Story(next(waiting)))
        try:
            await asyncio.wait_for(People(fleet, provider, story).see_through(), PATIENCE_SECONDS)
        except Exception as error:
            story.crash = repr(error)

    async def diary() -> None:
        name = f"diary-{next(numbers)}"
        try:
            kept.append(await asyncio.wait_for(keep_a_diary(fleet, name, rng), PATIENCE_SECONDS))
        except Exception as error:
            kept.append(f"{name}: {error!r}")

    async def repeat(work: Callable) -> None:
        while not rolling.done():
            await work()

    old_code = unpack(commit, folder / "old")
    with Provider(refunds, rng) as provider, closing(Fleet(folder, old_code, url, provider.url, rng)) as fleet:
        await fleet.add("old-1")
        await asyncio.gather(fleet.add("old-2"), fleet.add("old-3"))
        began, rolling = monotonic(), asyncio.create_task(roll(fleet, url))
        await asyncio.gather(rolling, *map(repeat, [refund] * AT_ONCE + [diary] * DIARISTS))
    cases = checks.gather(url, stories, provider.ledger, (folder / "told").read_text().splitlines())
    releases = defaultdict(set)
    for run_id, process in map(str.split, (folder / "stops").read_text().splitlines()):
        releases[run_id].add(process.partition("-")[0])
    by = Counter(" and ".join(sorted(each)) for each in releases.values())
    print(
        f"{len(cases)} refunds ({len(provider.ledger)} payments) and {len(kept)} diaries in {monotonic() - began:.0f} s"
    )
    print(f"runs, by the releases that advanced them: {dict(by)}\nrequests, by who answered: {dict(fleet.answered)}")
    unmixed = [] if by["new and old"] else ["no run was advanced by both releases"]
    return checks.violations(cases) | {"lost or doubled message": [*filter(None, kept)], "nothing shown": unmixed}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.deploy", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="fixes the refunds, but not their timing")
    folder = Path(tempfile.mkdtemp(prefix="phasegate-deploy-"))
    with postgres() as server:
        found = asyncio.run(deploy(server.url(), folder, FIRST_RELEASE, random.Random(parser.parse_args().seed)))
    for promise, problems in found.items():
        print(f"{promise:28}{len(problems):6}", *(f"\n    {each}" for each in problems[:3]))
    if any(found.values()):
        print(f"The processes' log is in {folder}.", file=sys.stderr)
        return 1
    shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""One contender's process. For each line "COUNT AT_ONCE" that it reads, it makes the runs and prints what they took."""

import asyncio
import json
import os
import secrets
import sys
import time

from benchmarks.peers import work
from benchmarks.peers.contenders import CONTENDERS


async def batch(run: work.Runner, count: int, at_once: int) -> dict[str, float]:
    async def keep_running() -> None:
        while run_ids:
            await run(run_ids.pop())

    work.calls.clear()
    run_ids = [secrets.token_hex(16) for _ in range(count)]
    began = (time.perf_counter(), time.process_time())
    await asyncio.gather(*(keep_running() for _ in range(at_once)))
    assert list(work.calls.values()) == [count] * len(work.TOOLS), work.calls
    return {"seconds": time.perf_counter() - began[0], "cpu": time.process_time() - began[1]}


async def main(name: str, db: str, base_url: str) -> None:
    answers, sys.stdout = sys.stdout, sys.stderr  # some libraries print
    run = await CONTENDERS[name](db, base_url)
    while line := await asyncio.to_thread(sys.stdin.readline):
        print(json.dumps(await batch(run, *map(int, line.split()))), file=answers, flush=True)
    os._exit(0)  # some peers' threads would keep the process alive


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))

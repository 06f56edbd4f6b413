"""Keep a SQLite and a Postgres database as a release wrote them: `python -m tests.stored.make_release release-1`.

Run it with that release installed. release-1/ was made with commit c96cf5e. Beside each database goes what the bank
had paid by then, and what it had paid once the same release had finished every run.
"""

import asyncio
import json
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from phasegate import Engine
from tests.stored.grants import BURSAR, OPERATOR, STUDENT, Bank, finish, flow
from tests.support.forks import exit_code, process
from tests.support.postgres import Postgres


async def apply(engine, run_id, amount, *, account=None, transcript="grades.pdf", kind="transfer"):
    grant = {"kind": kind, "account": account or run_id, "amount": amount, "purposes": ["rent", "books", "café"]}
    await engine.start(flow, state={"grant": grant, "transcript": transcript}, caller=STUDENT, id=run_id)


async def confirm(engine, run_id):
    return await engine.send(run_id, "yes", caller=STUDENT)


async def approve(engine, run_id, **how):
    await engine.decide((await confirm(engine, run_id)).approval.id, approve=True, caller=BURSAR, **how)


async def die_while_paying(url, bank, run_id):
    async with Engine(url, [flow], deps=bank) as engine:
        await approve(engine, run_id)


async def make_runs(engine, url, bank):
    await apply(engine, "needs_input", "10.50")
    await apply(engine, "signal", "120", transcript=None, kind="cheque")
    await apply(engine, "needs_approval", "130.00")
    await confirm(engine, "needs_approval")
    await apply(engine, "decided", "140", kind="cheque")
    await approve(engine, "decided", background=True)
    await apply(engine, "timer", "1500.10")
    await approve(engine, "timer")
    bank.trouble = "loop"
    await apply(engine, "limit_reached", "16")
    troubles = {"pending": "pending", "error": "down", "unrecorded": "books", "outcome_unknown": "reply lost"}
    for amount, (run_id, bank.trouble) in enumerate(troubles.items(), 170):
        await apply(engine, run_id, f"{amount}.50")
        await approve(engine, run_id)
    bank.trouble = None
    await apply(engine, "key", "18", account="pending")
    await confirm(engine, "key")
    for amount, side in enumerate(("before", "after"), 190):
        await apply(engine, run_id := f"killed_{side}_the_bank_paid", str(amount))
        with process(die_while_paying, url, Bank(bank.file, f"killed {side}"), run_id) as child:
            if await exit_code(child) != -signal.SIGKILL:
                raise SystemExit(f"The process that had {run_id} was not killed.")


async def make(url, dump, ledger, stem):
    ledger.touch()
    bank = Bank(ledger)
    async with Engine(url, [flow], deps=bank, migrate=True) as engine:
        await make_runs(engine, url, bank)
        runs = await engine.list(caller=OPERATOR)
        sql, known = dump(), {"made_at": datetime.now(UTC).isoformat(), "paid": bank.ledger}
        known["runs"] = [run.model_dump(mode="json") for run in runs]
        await finish(engine)
        known["paid_in_the_end"] = bank.ledger
    stem.with_suffix(".sql").write_text(sql, encoding="utf-8")
    stem.with_suffix(".json").write_text(json.dumps(known).replace('{"id"', '\n{"id"') + "\n")


def dump_sqlite(file):
    with closing(sqlite3.connect(file)) as connection:
        return "\n".join(connection.iterdump()) + "\n"


def dump_postgres(server):
    command = [server.binaries / "pg_dump", "--inserts", "--no-owner", "--no-privileges", server.url()]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    # Comments, most settings and psql's own commands differ between versions of Postgres.
    return re.sub(
        r"^(--.*|SET (?!check_function_bodies).*|SELECT pg_catalog.set_config.*|\\.*|)\n", "", text, flags=re.MULTILINE
    )


def main(name):
    if (folder := Path(__file__).with_name(name)).exists():
        raise SystemExit(f"{name} is there already. What a release has stored is never made again.")
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch, Postgres() as server:
        file = Path(scratch, "runs.db")
        for kind, url, dump in (
            ("sqlite", f"sqlite:///{file}", partial(dump_sqlite, file)),
            ("postgres", server.url(), partial(dump_postgres, server)),
        ):
            asyncio.run(make(url, dump, Path(scratch, f"{kind}.ledger"), folder / kind))
    print(f"Wrote {name}.")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The runbook's procedure for a restore from backup, with its own commands, on a real dump of a real Postgres."""

import json
import re
import shlex
import subprocess

from phasegate import Cap, Engine, Receipt
from tests.support.cli import CHECKOUT, phasegate
from tests.support.travel import Desk, lines, payables


def runbook_steps():
    section = (CHECKOUT / "docs/runbook.md").read_text(encoding="utf-8").partition("## A restore from backup")[2]
    blocks = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
    return [[shlex.split(line) for line in block.strip().splitlines()] for block in blocks]


def test_the_runbook_recovers_from_a_restore_without_paying_twice(host, postgres, postgres_url):
    def ledger(desk, since):
        return [Receipt(reference) for _, reference in desk.receipts.values()]

    desk, flow = Desk(), payables(approval={}, ledger=ledger, caps=[Cap("daily", 99)], capped="capped")
    host.engine, host.url = lambda: Engine(host.url, [flow], deps=desk), postgres_url

    def start(*names):
        for name in names:
            phasegate("run", "payables", "--id", name, "--state", json.dumps(lines(name)))

    def approve(name, *more):
        return phasegate("approve", name, "--as", "ben", "--role", "ap", "--json", *more).json

    def follow(step):
        filled = {"URL": host.url, "NAME": "payables", "WHEN": "1h"}
        for program, *words in ([filled.get(word, word) for word in command] for command in step):
            if program == "pg_restore":
                subprocess.run([postgres.binaries / program, *words], check=True)
            else:
                outcome = phasegate(*words, "--json")
        return outcome

    start("unknown", "queued", "asking", "unpaid")
    desk.loses, desk.is_blind = {"unknown"}, True
    approve("unknown")
    approve("queued", "--background")
    subprocess.run([postgres.binaries / "pg_dump", "-Fc", "-f", "backup.dump", host.url], check=True)

    desk.is_blind = False
    phasegate("resume", "--all")
    start("lost")
    approve("asking")
    approve("lost")
    paid = {reference: payee for payee, reference in desk.receipts.values()}
    assert sorted(desk.made) == ["asking", "lost", "queued", "unknown"]

    def differences(outcome):
        return {paid[each["reference"]]: each["corrected"] for each in outcome.json["differences"]}

    host.url = postgres.url(postgres.create_database())
    restore, pause, reconcile, resume, reconcile_again, unpause = runbook_steps()
    assert (follow(restore).code, follow(pause).code) == (0, 0)
    assert differences(follow(reconcile)) == {"unknown": True, "queued": False, "asking": False, "lost": False}
    assert {run["id"] for run in follow(resume).json} == {"asking", "unpaid"}
    assert (approve("asking")["status"], approve("unpaid")["status"]) == ("completed", "waiting")
    assert (differences(left := follow(reconcile_again)), left.code, len(desk.made)) == ({"lost": False}, 1, 4)

    assert follow(unpause).json == []
    phasegate("resume", "--all")
    assert {run["status"] for run in phasegate("list", "--json").json} == {"completed"}
    assert (desk.made[4:], desk.doubled, phasegate("caps", "--json").json[0]["used"]) == (["unpaid"], [], "4")

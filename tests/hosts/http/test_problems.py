import asyncio
import json
import re

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from phasegate import Caller
from phasegate.core.text import MAX_MESSAGE
from phasegate.hosts.http.body_reader import MAX_BODY_BYTES
from tests.support.flows import ANA
from tests.support.web import serving, sign
from tests.support.workers import sql

JSON = {"Content-Type": "application/json"}


def problem(response):
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == response.status_code
    return response.status_code, response.json()["detail"]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b'{"workflow": ', 400, "not usable JSON"),
        (b'{"workflow": "\xff"}', 400, "UTF-8"),
        (b'{"workflow": "orders", "input": {"item": NaN}}', 400, "not finite"),
        (b"[" * 100_000, 400, "too deeply"),
        (b"9" * 5_000, 400, "not usable JSON"),
        (b"", 422, "body.workflow"),
        (b'{"workflow": "payouts", "caller": "boss"}', 422, "body.caller"),
        (b'{"workflow": "payouts", "\\ud800": 1}', 400, "not usable JSON"),
        (b'{"workflow": "payout"}', 422, "payouts"),
        (b'{"workflow": "\\ud800\\u0000"}', 422, "no workflow"),
        (b'{"workflow": "payouts", "text": " "}', 422, "empty"),
        (json.dumps({"workflow": "payouts", "text": "😀" * (MAX_MESSAGE + 1)}).encode(), 422, "Shorten it"),
    ],
    ids=range(12),
)
async def test_a_bad_body_is_a_problem_that_names_the_cause(host, body, status, words):
    found, detail = problem(await host.ana.post("/runs", content=body, headers=JSON))
    assert found == status
    assert words in detail
    assert await host.engine.list(caller=ANA) == []


async def test_a_chunked_body_is_read_only_as_far_as_the_limit(host):
    sent = 0

    async def endless():
        nonlocal sent
        while True:
            sent += 4096
            yield b" " * 4096

    assert problem(await host.ana.post("/runs", content=endless(), headers=JSON))[0] == 413
    assert sent == MAX_BODY_BYTES + 4096


async def test_a_form_cannot_move_a_run(host):
    run = await host.start("payouts", "50")
    for headers in ({}, {"Content-Type": "text/plain"}):
        assert problem(await host.ana.post(f"/runs/{run['id']}/cancel", content="{}", headers=headers))[0] == 415


async def test_a_nul_and_half_an_emoji_are_kept_and_read_back(host):
    text = "a\x00b\ud83d"

    def post(http, path, **body):
        return http.post(path, content=json.dumps(body), headers=JSON)

    path = f"/runs/{(await post(host.ana, '/runs', workflow='payouts', text=text)).json()['id']}"
    for message in ("350", "yes"):
        await post(host.ana, f"{path}/messages", text=message)
    (approval,) = (await host.boss.get("/approvals")).json()
    amend = {"account": text, "amount": 300}
    await post(host.boss, f"/approvals/{approval['id']}/decision", approve=True, amend=amend, reason=text)
    await post(host.ana, f"{path}/messages", text="yes")

    assert (await host.ana.get(f"{path}/conversation")).json()["messages"][0]["text"] == text
    assert [(await host.boss.get(url)).status_code for url in ("/approvals", path, f"{path}/diagram")] == [200] * 3
    assert problem(await post(host.ana, f"{path}/back", phase=text))[0] == 422
    assert problem(await host.ana.get("/runs/a%00b"))[0] == 404


async def test_a_damaged_run_is_explained_in_the_log_alone(host, sqlite_url, caplog):
    run = await host.start("payouts", "50")
    sql(sqlite_url, "UPDATE phasegate_runs SET snapshot = '{}'")
    status, detail = problem(await host.ana.get(f"/runs/{run['id']}"))
    assert (status, "backup" in detail, "backup" in caplog.text) == (409, False, True)


async def test_a_failing_database_is_a_503(host, sqlite_url):
    sql(sqlite_url, "ALTER TABLE phasegate_runs RENAME TO gone")
    status, detail = problem(await host.ana.get("/runs"))
    assert (status, "phasegate_runs" in detail) == (503, False)


async def test_the_hosts_own_routes_keep_their_own_errors(host):
    @host.app.get("/own")
    def own(number: int): ...

    response = await host.ana.get("/own")
    assert (response.status_code, response.headers["content-type"]) == (422, "application/json")


async def test_schemathesis_finds_no_server_error_and_no_undocumented_answer(host):
    """Besides what it invents, it is given real ids and names, so that it gets past the first 404."""
    order, payout = await host.start("orders"), await host.start("payouts", "350")
    approval = (await host.engine.send(payout["id"], "yes", caller=ANA)).approval
    real = {"run_id": [order["id"], payout["id"]], "approval_id": [approval.id]}
    real |= {"workflow": ["orders", "payouts"], "name": ["address"], "phase": ["take", "read"]}
    checks = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
    statuses = []

    def fuzz(url, operation):
        caller = Caller("boss", {"supervisor"}) if "approvals" in operation.path else ANA
        caller = Caller.operator("ops") if re.search("pause|caps|reconcile|resolve|answer", operation.path) else caller
        modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

        @settings(max_examples=12, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
        @given(case=modes[0] | modes[1])
        def attempt(case):
            for part in (case.path_parameters, case.body):
                for name in real.keys() & part if isinstance(part, dict) and len(statuses) % 4 else ():
                    part[name] = real[name][len(statuses) % len(real[name])]
            response = case.call(base_url=url, headers=sign(caller), timeout=60)
            statuses.append(response.status_code)
            # An id that holds a slash leads to no route, and the host answers that.
            case.validate_response(response, checks=checks[:1] if response.text == '{"detail":"Not Found"}' else checks)

        attempt()

    operations = [each.ok() for each in schemathesis.openapi.from_dict(host.app.openapi()).get_all_operations()]
    async with serving(host.app) as url:
        for operation in sorted(operations, key=lambda each: "cancel" in each.path):
            await asyncio.to_thread(fuzz, url, operation)
    assert {200, 404, 422} <= set(statuses)

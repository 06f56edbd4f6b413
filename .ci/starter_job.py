"""Makes each variant of `phasegate init` in the working folder, and runs its tests and each command in it."""

import json
import multiprocessing
import os
import sys
import urllib.request
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

import pytest

[phasegate] = [each.load() for each in entry_points(group="console_scripts", name="phasegate")]
# Each command runs in a fork of this process, so that the slow imports are paid for once.
for module in ("phasegate.engine.graph", "phasegate.hosts.http.demo", "phasegate.testing", "alembic.command"):
    import_module(module)


def start(program, *arguments):
    def run():
        sys.stdout = os.fdopen(writer, "w")
        sys.argv = ["command", *arguments]
        sys.exit(program())

    reader, writer = os.pipe()
    process = multiprocessing.get_context("fork").Process(target=run, daemon=True)
    process.start()
    os.close(writer)
    return process, os.fdopen(reader)


def output_of(program, *arguments):
    process, output = start(program, *arguments)
    text = output.read()
    process.join()
    assert process.exitcode == 0, f"{arguments} failed in {Path.cwd()}:\n{text}"
    return text


def claim_through_serve():
    process, output = start(phasegate, "serve", "--port", "0", "--no-reload", "--json")
    printed = json.loads(output.readline())
    headers = {"Authorization": f"Bearer {printed['customer'].partition('=')[2]}", "Content-Type": "application/json"}
    claim = {"workflow": "expenses", "text": "A taxi, $18", "input": {"cost_centre": "Sales"}}
    request = urllib.request.Request(f"{printed['url']}/runs", json.dumps(claim).encode(), headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as response:
        run = json.load(response)
    process.terminate()
    process.join()
    return run


home = Path.cwd()
for variant, flags in {"plain": [], "fastapi": ["--fastapi"], "django": ["--django"]}.items():
    output_of(phasegate, "init", str(home / variant), *flags)
    os.chdir(home / variant)
    # The variants share the workflow and its crash sweep, so the sweep runs once.
    tests = output_of(pytest.main, "-q", *(["-k", "not crash"] if flags else []))
    output_of(phasegate, "run", "expenses", "A hotel, $240", "--id", "first")
    assert "completed" in output_of(phasegate, "approve", "first", "--as", "mo", "--role", "manager")
    assert "read_claim" in output_of(phasegate, "graph")
    assert "the proof holds" in output_of(phasegate, "check")
    cases = json.loads(output_of(phasegate, "eval", "cases.yaml", "--json", *(["--case", "large-*"] if flags else [])))
    assert claim_through_serve()["status"] == "completed"
    print(f"The {variant} project works: {tests.splitlines()[-1]}, and {cases['passed']} cases.", flush=True)

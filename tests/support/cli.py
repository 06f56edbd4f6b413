"""Running the command line, in this process or as a real one."""

import io
import json
import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from phasegate.hosts.cli import execute

CHECKOUT = Path(__file__).resolve().parents[2]


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def phasegate(*arguments):
    """Run a command in this process, with its folder and environment. It works from an async test too."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), ThreadPoolExecutor(1) as thread:
        code = thread.submit(execute, [str(each) for each in arguments]).result()
    return Outcome(code, out.getvalue(), err.getvalue())


def spawn(*arguments, env=None, **options):
    """Start a command as a process, in which `tests.support` can be imported. `env` is added to the environment."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(CHECKOUT)]))
    return subprocess.Popen(
        [sys.executable, "-m", "phasegate", *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": path} | (env or {}),
        text=True,
        **streams | options,
    )


def fork(*arguments):
    """Start a command as a process to kill, from one that has already paid for the slow imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["langchain_openai", "phasegate.engine.graph", "phasegate.hosts.app", "alembic"])
    process = context.Process(target=_execute_with, args=(dict(os.environ), arguments), daemon=True)
    process.start()
    return process


def _execute_with(environment, arguments):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
    os.environ.clear()
    os.environ.update(environment)
    sys.exit(execute(arguments))


def finish(process):
    try:
        out, err = process.communicate(timeout=100)
    finally:
        process.kill()
    return Outcome(process.returncode, out, err)


def phasegate_process(*arguments, **options):
    """Run a command as a process, to its end."""
    return finish(spawn(*arguments, **options))

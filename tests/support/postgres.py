"""A throwaway Postgres server. Use the `postgres` fixture, or `with Postgres() as server:` for a private one."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg
import pytest

SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "max_connections": 200,
    "shared_buffers": "32MB",
    "fsync": "off",
    "full_page_writes": "off",
}

# The shell stops the server when its input ends, which also happens if pytest is killed.
WATCHDOG = """
exec 3<&0
"$@" & server=$!
(read -r signal <&3; kill -s "${signal:-QUIT}" $server) &
wait $server
"""


def find_binaries():
    """The folder of `initdb` and `postgres`, or None."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: float(path.parent.name), reverse=True)
    folders = [*debian, *(Path(found).resolve().parent for found in map(shutil.which, ["pg_ctl", "initdb"]) if found)]
    if pg_config := shutil.which("pg_config"):
        folders.append(Path(subprocess.run([pg_config, "--bindir"], capture_output=True, text=True).stdout.strip()))
    return next((path for path in folders if (path / "initdb").exists() and (path / "postgres").exists()), None)


def _unprivileged():
    """Postgres refuses to run as root."""
    if os.name != "posix" or os.geteuid() != 0:
        return {}
    import pwd

    try:
        user = pwd.getpwnam("postgres")
    except KeyError:
        user = pwd.getpwnam("nobody")
    return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, **settings):
        self._settings = SETTINGS | settings
        self.binaries = find_binaries()
        if self.binaries is None:
            problem = "POSTGRES IS NOT INSTALLED, so it goes untested. Install it: apt install postgresql"
            (pytest.fail if os.environ.get("CI") else pytest.skip)(problem)
        self.port = None
        self._process = None
        self._user = _unprivileged()

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="phasegate-postgres-"))
        try:
            if self._user:
                os.chown(self._folder, self._user["user"], self._user["group"])
            options = ["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
            done = subprocess.run(
                [self.binaries / "initdb", *options], cwd=self._folder, capture_output=True, text=True, **self._user
            )
            if done.returncode:
                raise RuntimeError(f"initdb failed:\n{done.stderr}")
            self._start_on_a_free_port()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop(crash=True)
        shutil.rmtree(self._folder, ignore_errors=True)

    def url(self, database="postgres"):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def create_database(self):
        """Make an empty database and return its name."""
        name = f"test_{uuid.uuid4().hex[:12]}"
        self._execute(f"CREATE DATABASE {name}")
        return name

    def drop_database(self, name):
        self._execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")

    def start(self):
        """Start on the same port and data, and wait until connections are accepted."""
        log = self._folder / "log"
        settings = [f"--{name}={value}" for name, value in {**self._settings, "port": self.port}.items()]
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                ["sh", "-c", WATCHDOG, "sh", self.binaries / "postgres", "-D", "data", *settings],
                cwd=self._folder,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **self._user,
            )
        deadline = time.monotonic() + 60
        while self._process.poll() is None and time.monotonic() < deadline:
            if self._ready():
                return
            time.sleep(0.02)
        self.stop(crash=True)
        raise RuntimeError(f"Postgres did not start:\n{log.read_text()[-2000:]}")

    def stop(self, *, crash=False):
        """Drop every connection and stop. With `crash` there is no checkpoint, so the next start recovers."""
        if self._process is not None:
            self._process.communicate(b"QUIT\n" if crash else b"INT\n", timeout=60)
            self._process = None

    def restart(self, *, crash=False):
        self.stop(crash=crash)
        self.start()

    def _start_on_a_free_port(self):
        # Another process can take the port between our probe and the server's bind.
        for tries_left in (2, 1, 0):
            self.port = _free_port()
            try:
                return self.start()
            except RuntimeError:
                if not tries_left:
                    raise
        return None

    def _ready(self):
        # The server's own status file, because whatever answers on the port may not be this server.
        try:
            return (self._folder / "data" / "postmaster.pid").read_text().split()[-1:] == ["ready"]
        except FileNotFoundError:
            return False

    def _execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)

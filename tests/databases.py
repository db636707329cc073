"""A real PostgreSQL that the tests start themselves, and plain SQL on either kind of store."""

import itertools
import os
import pwd
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

KINDS = ("sqlite", "postgres")


def find_programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    initdb = shutil.which("initdb") or next(iter(debian), None)
    return initdb and Path(initdb).resolve().parent


def account():
    """PostgreSQL will not run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@contextmanager
def scratch_folder():
    """pytest's own are closed to other users, and too deep for a socket's name."""
    with tempfile.TemporaryDirectory(prefix="lutlock-") as folder:
        if owner := account():
            os.chown(folder, owner["user"], owner["group"])
        yield Path(folder)


class Postgres:
    """It listens only on a socket in its own folder, so servers never contend for a port."""

    def __init__(self, programs, folder, data=None):
        self._programs, self._folder, self._data = programs, folder, data or folder / "data"
        self._numbers = itertools.count()

    def __enter__(self):
        options = ["--username=lutlock", "--auth=trust", "--no-sync", "--wal-segsize=1"]
        command = [self._programs / "initdb", *options, "-E", "UTF8", "--locale=C", self._data]
        result = subprocess.run(command, cwd=self._folder, capture_output=True, **account())
        assert result.returncode == 0, result.stderr
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def url(self, name="postgres"):
        return f"postgresql://lutlock@/{name}?host={self._folder}"

    @contextmanager
    def database(self):
        name = f"store_{next(self._numbers)}"
        query(self.url(), f"CREATE DATABASE {name}")
        yield self.url(name)
        query(self.url(), f"DROP DATABASE {name} WITH (FORCE)")

    def start(self):
        import psycopg

        log = self._folder / "log"
        command = [self._programs / "postgres", "-D", self._data, "-k", self._folder, "-h", ""]
        with log.open("a") as file:
            self.process = subprocess.Popen(
                command, cwd=self._folder, stdout=file, stderr=file, **account()
            )
        deadline = time.monotonic() + 60
        while True:
            with suppress(psycopg.OperationalError):
                return query(self.url(), "SELECT 1")
            assert self.process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)

    def stop(self):
        """As a crash does, with no checkpoint."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(60)

    @contextmanager
    def hung(self, only_connections_to=None):
        if only_connections_to:
            pids = [pid for [pid] in query(only_connections_to, f"{_BACKENDS} AND {_HERE}")]
        else:
            pids = [self.process.pid, *(pid for [pid] in query(self.url(), _BACKENDS))]
        try:
            _signal(pids, signal.SIGSTOP)
            yield
        finally:
            _signal(pids, signal.SIGCONT)


_BACKENDS = "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
_HERE = "datname = current_database()"


def _signal(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def query(store, statement, *parameters):
    """Takes a URL or a `DataDirectory`'s `database`, and `?` for parameters."""
    if isinstance(store, Path) or str(store).startswith("sqlite:"):
        path = str(store).removeprefix("sqlite:///")
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            return connection.execute(statement, parameters).fetchall()
    import psycopg

    where = {"conninfo": store} if isinstance(store, str) else store.parameters
    with psycopg.connect(**where, autocommit=True) as connection:
        cursor = connection.execute(statement.replace("?", "%s"), parameters or None)
        return cursor.fetchall() if cursor.description else []

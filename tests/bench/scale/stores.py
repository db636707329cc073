"""The stores that are measured, and servers on them. Large ones are kept from run to run."""

import json
import os
import random
import shutil
import signal
import ssl
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select

from lutlock import Client
from lutlock_service.audit.postings import BLOCK
from lutlock_service.data_directory import DataDirectory
from lutlock_service.store import database, schema
from tests import databases
from tests.bench.scale import filling
from tests.bench.scale.filling import Contents
from tests.integration.processes import Server, lutlock

SMALL_KEYS, SMALL_RECORDS = 10, 10_000


@dataclass
class Store:
    folder: Path
    url: str | None

    @property
    def data(self):
        return self.folder / "data"

    @property
    def options(self):
        return ["--data-dir", self.data, *(["--database", self.url] if self.url else [])]

    @property
    def contents(self):
        return Contents(*json.loads(self._manifest.read_text()))

    @property
    def is_whole(self):
        return self._manifest.exists()

    def fill(self, keys, records):
        shutil.rmtree(self.folder, ignore_errors=True)
        filling.fill(DataDirectory.at(self.data, self.url), keys, records).save(self._manifest)

    def copy(self, source):
        """Row for row, which is quicker than filling."""
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(source.data, self.data, ignore=shutil.ignore_patterns("lutlock.db*"))
        with (
            database.transaction(source.data / "lutlock.db", writable=False) as reading,
            DataDirectory.at(self.data, self.url).as_it_is() as writing,
        ):
            database.migrate(writing)
            for table in schema.metadata.sorted_tables:
                database.insert_many(writing, table, database.stream(reading, select(table)))
        databases.query(self.url, "VACUUM ANALYZE")  # As autovacuum soon would.
        source.contents.save(self._manifest)

    @contextmanager
    def serving(self, *, tls=False):
        options, ca_file = ["--allow-p192", *self.options], None
        if tls:
            lutlock("certificate", "--data-dir", self.data).check_returncode()
            options, ca_file = (
                [*options, "--tls-cert", self.data / "server.pem"],
                self.data / "ca.pem",
            )
        trust = ssl.create_default_context(cafile=ca_file) if tls else False
        with (
            Server(self.folder, *options, dev=False, tls=trust) as server,
            Client(server.url, token=server.token, ca_file=ca_file) as client,
        ):
            yield Served(server, client, self.contents, trust)

    @property
    def _manifest(self):
        return self.folder / "contents.json"


@dataclass
class Served:
    server: Server
    client: Client
    contents: Contents
    trust: ssl.SSLContext | bool

    def any_key(self):
        """On secp256k1. In a large store, it is seldom one that a worker has cached."""
        return filling.key_name(random.randrange(filling.BUSY_SIGNER, self.contents.keys))

    def any_alias(self):
        return filling.alias_name(random.randrange(filling.BUSY_SIGNER, self.contents.aliases))


class Stores:
    def __init__(self, folder, keys, records, postgres, *, cold):
        self._folder, self._postgres, self._cold = folder, postgres, cold
        self.large = on_sqlite = Store(folder / f"sqlite-{keys}-{records}", None)
        if not on_sqlite.is_whole:
            print(f"Filling {on_sqlite.folder}", flush=True)
            on_sqlite.fill(keys, records)
        if postgres:
            name = f"store_{keys}_{records}"
            self.large = Store(folder / f"postgres-{keys}-{records}", postgres.url(name))
            if not self.large.is_whole:
                print(f"Filling {self.large.folder}", flush=True)
                postgres.renew(name)
                self.large.copy(on_sqlite)

    def settle(self):
        """Puts the large store in the system's cache, or if `cold`, takes it out."""
        files = [self.large.data / "lutlock.db"]
        if self._postgres:
            files = self._postgres.files(self.large.url)
        for path in files:
            with path.open("rb", buffering=0) as file:
                if self._cold:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                while not self._cold and file.read(1 << 20):
                    pass

    @contextmanager
    def empty(self, name):
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            yield Store(Path(folder, name), self._postgres and self._postgres.renew(name))
        if self._postgres:
            self._postgres.renew(name)

    @contextmanager
    def small(self):
        """Its log ends at the same place in a block, so as many records are not yet indexed."""
        location = DataDirectory.at(self.large.data, self.large.url).database
        with database.transaction(location, writable=False) as connection:
            newest = connection.scalar(select(schema.head.c.seq))
        with self.empty("small") as store:
            store.fill(SMALL_KEYS, SMALL_RECORDS + (newest - SMALL_RECORDS) % BLOCK)
            if store.url:
                databases.query(store.url, "VACUUM ANALYZE")
            yield store


class KeptPostgres(databases.Postgres):
    """With PostgreSQL's default settings, in a folder that outlasts the run."""

    def __init__(self, folder):
        super().__init__(databases.find_programs(), folder)

    def __enter__(self):
        if not self._data.exists():
            self._folder.mkdir(exist_ok=True)
            if account := databases.account():
                os.chown(self._folder, account["user"], account["group"])
            command = [self._programs / "initdb", "-U", "lutlock", "-E", "UTF8", self._data]
            subprocess.run(command, cwd=self._folder, check=True, capture_output=True, **account)
        self.start()
        return self

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def files(self, url):
        own = "SELECT oid FROM pg_database WHERE datname = current_database()"
        return (self._data / "base" / str(databases.query(url, own)[0][0])).iterdir()

    def renew(self, name):
        databases.query(self.url(), f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        databases.query(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)

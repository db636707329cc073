"""Connections to SQLite, set up so that a commit survives the loss of power."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, Engine, QueuePool, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from lutlock_service.errors import SetupError
from lutlock_service.store import schema

LOCK_TIMEOUT = 2.0
"""Seconds to wait for another process's write lock."""


def path_of(url: str) -> Path:
    try:
        parsed = make_url(url.strip())
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.drivername != "sqlite" or parsed.database in (None, "", ":memory:"):
        # The URL is not quoted, since it may hold a password.
        raise SetupError("The database must be a SQLite file, as in sqlite:////var/lib/lutlock.db")
    return Path(str(parsed.database)).expanduser()


def open_engine(path: Path, *, writable: bool) -> Engine:
    """Never creates the file. A writable engine takes the write lock as a transaction begins."""
    uri = f"{path.absolute().as_uri()}?mode={'rw' if writable else 'ro'}"
    begin = "BEGIN IMMEDIATE" if writable else "BEGIN"

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(
            uri, uri=True, timeout=LOCK_TIMEOUT, isolation_level=None, check_same_thread=False
        )
        if writable:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA fullfsync = ON")  # macOS's plain fsync leaves data cached.
        return connection

    engine = create_engine("sqlite://", creator=connect, poolclass=QueuePool, hide_parameters=True)
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(begin))
    return engine


@contextmanager
def transaction(path: Path, *, writable: bool) -> Iterator[Connection]:
    """One transaction for an operator's command, with errors fit to be shown to them."""
    if not path.is_file():
        raise SetupError(f"There is no store at {path}. `lutlock serve --dev` sets one up.")
    engine = open_engine(path, writable=writable)
    try:
        with engine.begin() as connection:
            yield connection
    except DBAPIError as error:
        raise SetupError(f"Cannot use the store at {path}: {error.orig}.") from None
    finally:
        engine.dispose()


def is_blank(connection: Connection) -> bool:
    return not inspect(connection).get_table_names()


def is_current(connection: Connection) -> bool:
    return bool(
        connection.scalar(text("SELECT version_num FROM alembic_version")) == schema.REVISION
    )


def migrate(connection: Connection) -> None:
    # Imported late: Alembic is large, and a server with a current store never needs it.
    from alembic import command, config, util

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "lutlock_service.store:migrations")
    try:
        command.upgrade(settings, schema.REVISION)
    except util.CommandError:
        raise SetupError("The store was written by a newer Lutlock. Upgrade this one.") from None

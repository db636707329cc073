"""Connections to SQLite, set up so that a commit survives the loss of power."""

import sqlite3
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, QueuePool, Table, create_engine, event, insert
from sqlalchemy.dialects import sqlite
from sqlalchemy.pool import ConnectionPoolEntry

_WRITER_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",  # macOS's plain fsync leaves data cached.
    "secure_delete = ON",  # A destroyed key must not stay behind in a free page.
    "journal_size_limit = 67108864",  # A long snapshot grows the WAL, and this shrinks it again.
)


def open_engine(path: Path, *, writable: bool, lock_timeout: float) -> Engine:
    """Never creates the file. A writable engine takes the write lock as a transaction begins."""
    uri = f"{path.absolute().as_uri()}?mode={'rw' if writable else 'ro'}"
    begin = "BEGIN IMMEDIATE" if writable else "BEGIN"

    def connect(entry: ConnectionPoolEntry) -> sqlite3.Connection:
        connection = sqlite3.connect(
            uri, uri=True, timeout=lock_timeout, isolation_level=None, check_same_thread=False
        )
        if writable:
            for pragma in _WRITER_PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")
            connection.execute("PRAGMA schema_version")  # Opens the WAL.
            files = (path, Path(f"{path.resolve()}-wal"))
            entry.info["inodes"] = {file: _inode(file) for file in files}
        return connection

    engine = create_engine("sqlite://", creator=connect, poolclass=QueuePool, hide_parameters=True)
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(begin))
    return engine


def is_in_place(connection: Connection) -> bool:
    """SQLite goes on committing to files that have been deleted or replaced."""
    return all(_inode(file) == inode for file, inode in connection.info["inodes"].items())


def insert_many(connection: Connection, table: Table, rows: Sequence[Sequence[Any]]) -> None:
    connection.exec_driver_sql(_insert(table), rows)


@cache
def _insert(table: Table) -> str:
    return str(insert(table).compile(dialect=sqlite.dialect()))


def _inode(file: Path) -> int | None:
    try:
        return file.stat().st_ino
    except FileNotFoundError:
        return None

"""Connections to SQLite, set up so that a commit survives the loss of power."""

import os
import sqlite3
import time
from collections.abc import Callable, Generator, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

from sqlalchemy import Boolean, Connection, Engine, QueuePool, Select, Table, create_engine, insert
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import ConnectionPoolEntry

from lutlock_service import private_files
from lutlock_service.errors import SetupError

_WRITER_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",  # macOS's plain fsync leaves data cached.
    "secure_delete = ON",  # A destroyed key must not stay behind in a free page.
    "wal_autocheckpoint = 500",  # Pages. A longer checkpoint holds up requests for longer.
    "journal_size_limit = 67108864",  # A long snapshot grows the WAL, and this shrinks it again.
)
_READERS_CACHE_KIB = 6000
"""Room for a search: the records that are not indexed yet, and its pages of the index."""
_ROWS_A_STATEMENT = 16
_ERASE_TIMEOUT_MS = 20
_COARSEST_TICK = 2.0
"""Seconds within which two changes to a folder may be given the same time."""


def create(path: Path) -> None:
    """An empty file, unless there is one already."""
    _check_wal_has_its_file(path)
    if not private_files.exists(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(0o600)
        private_files.sync(path)


def open_engine(path: Path, *, writable: bool, lock_timeout: float) -> Engine:
    """Never creates the file. A writable engine takes the write lock as a transaction begins."""
    _check_wal_has_its_file(path)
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
            entry.info["files"] = _Files(path, connection)
        else:
            connection.execute(f"PRAGMA cache_size = -{_READERS_CACHE_KIB}")
        return connection

    def do_begin(dbapi_connection: Any) -> None:
        if not dbapi_connection.in_transaction:  # `write` may have begun it.
            dbapi_connection.execute(begin)

    engine = create_engine("sqlite://", creator=connect, poolclass=QueuePool, hide_parameters=True)
    # A listener for the `begin` event would slow every statement.
    engine.dialect.do_begin = do_begin  # type: ignore[method-assign]
    return engine


def write[T](connection: Connection, work: Callable[[Connection], T]) -> T:
    """SQLAlchemy hears of the transaction only if `work` gives it a statement."""
    driver: Any = connection.connection.dbapi_connection
    try:
        driver.execute("BEGIN IMMEDIATE")
        result = work(connection)
        driver.execute("COMMIT")
    except sqlite3.Error as error:
        raise DBAPIError(None, None, error) from error
    finally:
        driver.rollback()  # After a commit, neither has anything to undo.
        connection.rollback()
    return result


def _wal_of(path: Path) -> Path:
    return Path(f"{path.resolve()}-wal")


def _check_wal_has_its_file(path: Path) -> None:
    """SQLite deletes a WAL that it finds beside an empty file."""
    if not _size(path) and _size(_wal_of(path)):
        raise SetupError(
            f"{path} is missing or empty, but {_wal_of(path)} holds its newest changes. Put the "
            "store back, or move that file to where the store is now."
        )


def _size(path: Path) -> int:
    return path.stat().st_size if private_files.exists(path) else 0


class _Files:
    """SQLite goes on committing to files that have been deleted, replaced or copied over."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        wal = _wal_of(path)
        self._file, self._wal, self._folder = str(path), str(wal), str(wal.parent)
        self._connection = connection
        self._seen, self._seen_wal = path.stat(), wal.stat()
        self._settled_folder: tuple[int, ...] | None = None

    def are_in_place(self) -> bool:
        try:
            found = os.stat(self._file)  # noqa: PTH116
            if not (os.path.samestat(found, self._seen) and self._has_its_wal()):
                return False
        except FileNotFoundError:
            return False
        # A store shrinks only if it is vacuumed, or if an older copy is written over it.
        if found.st_size < self._seen.st_size and not self._is_whole():
            return False
        self._seen = found
        return True

    def _has_its_wal(self) -> bool:
        """Once a file's times have been read, Linux writes its inode again at the next sync.

        So the WAL is looked at only if its folder has changed, as it must for a file to go.
        """
        now, folder = time.time(), os.stat(self._folder)  # noqa: PTH116
        mark = (folder.st_dev, folder.st_ino, folder.st_ctime_ns)
        if mark != self._settled_folder:
            if not os.path.samestat(os.stat(self._wal), self._seen_wal):  # noqa: PTH116
                return False
            self._settled_folder = mark if now - folder.st_ctime > _COARSEST_TICK else None
        return True

    def _is_whole(self) -> bool:
        try:
            self._connection.execute("PRAGMA shrink_memory")  # Cached pages would hide the file's.
            return self._connection.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
        except sqlite3.DatabaseError:
            return False


def is_in_place(connection: Connection) -> bool:
    files: _Files = connection.info["files"]
    return files.are_in_place()


def erase_old_pages(connection: Connection) -> bool:
    """Empties the WAL. False if a reader still needs it: a backup must not hold up the writer."""
    raw = connection.connection.cursor()
    [(patience,)] = raw.execute("PRAGMA busy_timeout").fetchall()
    raw.execute(f"PRAGMA busy_timeout = {_ERASE_TIMEOUT_MS}")
    try:
        [(is_busy, _, _)] = raw.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    finally:
        raw.execute(f"PRAGMA busy_timeout = {patience}")
    return not is_busy


def read_bad_text(connection: Connection) -> None:
    driver: Any = connection.connection.driver_connection
    driver.text_factory = partial(str, encoding="utf-8", errors="replace")


def stream(connection: Connection, query: Select[*tuple[Any, ...]]) -> Generator[Sequence[Any]]:
    """One by one, so that a row which cannot be decoded takes no others with it."""
    has_flags = any(isinstance(each.type, Boolean) for each in query.selected_columns)
    with connection.execute(query) as rows:
        source: Any = rows if has_flags else rows.cursor
        try:
            yield from source
        except sqlite3.Error as error:
            raise DBAPIError(None, None, error) from error


def insert_many(connection: Connection, table: Table, rows: Sequence[Sequence[Any]]) -> None:
    driver: Any = connection.connection.dbapi_connection
    if not driver.in_transaction:
        connection.begin()
    try:
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            some = rows[start : start + _ROWS_A_STATEMENT]
            driver.execute(_insert(table, len(some)), list(chain.from_iterable(some)))
    except sqlite3.Error as error:
        raise DBAPIError(_insert(table, 1), None, error) from error


@cache
def _insert(table: Table, count: int) -> str:
    """Any failure ends the transaction, so SQLite need keep no means to undo just the statement."""
    statement = str(insert(table).prefix_with("OR FAIL").compile(dialect=sqlite.dialect()))
    return statement + f", ({', '.join('?' * len(table.c))})" * (count - 1)

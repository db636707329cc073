"""Connections to PostgreSQL, set up so that neither end can hold up the other for long."""

import itertools
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy import Connection, Engine, Select, Table, create_engine, func, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.compiler import SQLCompiler

from lutlock_service.errors import SetupError

PATIENCE = 5
"""Seconds of silence after which a server and its database drop their connection.

One is thus freed from a database that hangs, and the other from a replica or a command that hangs
while it holds the write lock.
"""

_DEFAULTS: dict[str, Any] = {
    "application_name": "lutlock",
    "connect_timeout": PATIENCE,
    "keepalives_idle": 30,
}
_OPERATORS_LOCK = int.from_bytes(b"lutlock")
_ROWS_A_FETCH = 2000
_cursors = itertools.count()


@dataclass(frozen=True, repr=False)
class Address:
    """As text, it is without its password."""

    parameters: dict[str, Any]

    @classmethod
    def parse(cls, url: str) -> Address:
        try:
            address = cls(conninfo_to_dict(url))
        except psycopg.Error, ValueError:
            address = None
        # A bare @ or / in a password moves a part of it to where errors would quote it.
        if address is None or not re.fullmatch(r"[^@]*:[\d,]*/[^@]*", address._place()):
            raise SetupError(
                "The database's URL cannot be read. Write postgresql://USER@HOST:PORT/NAME, with "
                "any @, / or % in a password percent-encoded."
            )
        return address

    @property
    def has_password(self) -> bool:
        return not self.parameters.keys().isdisjoint({"password", "sslpassword"})

    def __repr__(self) -> str:
        return f"postgresql://{self._place().replace(':/', '/')}"

    def _place(self) -> str:
        host, port, name = (self.parameters.get(part, "") for part in ("host", "port", "dbname"))
        return f"{host}:{port}/{name}"


class _Impatient(psycopg.Connection[Any]):
    """A timeout set in the database is no use when it is the database that hangs."""

    def wait[T](self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        try:
            return super().wait(gen, interval, timeout or PATIENCE)
        except psycopg.errors._WaitTimeout:
            self.pgconn.finish()
            raise psycopg.OperationalError(f"no answer for {PATIENCE} seconds") from None


def open_engine(address: Address, *, writable: bool, lock_timeout: float, serving: bool) -> Engine:
    """A reader's transaction is one snapshot. A writer's sees all that came before its lock."""
    conninfo = make_conninfo(**_DEFAULTS | address.parameters | {"client_encoding": "utf8"})
    settings = {
        "lock_timeout": f"{lock_timeout}s",
        "idle_in_transaction_session_timeout": f"{PATIENCE}s" if serving or writable else "0",
        "jit": "off",  # It would spend longer on compiling a search than the search takes.
        "default_transaction_read_only": "off" if writable else "on",
    }

    def connect() -> psycopg.Connection[Any]:
        connection = (_Impatient if serving else psycopg.Connection).connect(conninfo)
        for setting in settings.items():
            connection.execute("SELECT set_config(%s, %s, false)", setting)
        # Every other value of this setting waits for the disk, and some for standbys too.
        connection.execute(
            "SELECT set_config('synchronous_commit', 'on', false) "
            "WHERE current_setting('synchronous_commit') = 'off'"
        )
        connection.commit()
        return connection

    return create_engine(
        "postgresql+psycopg://",
        creator=connect,
        isolation_level="READ COMMITTED" if writable else "REPEATABLE READ",
        pool_pre_ping=not writable,  # The writer is never idle for long.
        use_native_hstore=False,
        hide_parameters=True,
    )


def exclude_operators(connection: Connection) -> None:
    """Until the transaction ends. A blank store has no head to lock."""
    connection.execute(select(func.pg_advisory_xact_lock(_OPERATORS_LOCK)))


def allow_pauses(connection: Connection) -> None:
    """Until the transaction ends. No server waits for a store that is still being made."""
    connection.execute(select(func.set_config("idle_in_transaction_session_timeout", "0", True)))


def run(connection: Connection, compiled: SQLCompiler, values: Sequence[Any]) -> list[Any]:
    """Takes a value for each parameter, in the order in which they first come."""
    named = dict(zip(compiled.bind_names.values(), values, strict=True))
    with _driver(connection) as driver, driver.execute(compiled.string, named) as cursor:
        return [] if cursor.rownumber is None else cursor.fetchall()


def insert_many(connection: Connection, table: Table, rows: Sequence[Sequence[Any]]) -> None:
    quote = connection.dialect.identifier_preparer.quote
    statement = f"COPY {quote(table.name)} ({', '.join(map(quote, table.c.keys()))}) FROM STDIN"
    with _driver(connection) as driver, driver.cursor() as cursor, cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row(row)


def stream(connection: Connection, query: Select[*tuple[Any, ...]]) -> Generator[Sequence[Any]]:
    compiled, name = query.compile(connection), f"stream_{next(_cursors)}"
    with _driver(connection) as driver, driver.cursor(name, binary=True) as cursor:
        cursor.execute(str(compiled), compiled.params)
        while rows := cursor.fetchmany(_ROWS_A_FETCH):
            yield from rows


@contextmanager
def _driver(connection: Connection) -> Iterator[Any]:
    driver: Any = connection.connection.driver_connection
    try:
        yield driver
    except psycopg.Error as error:
        if driver.closed:
            connection.invalidate()
        raise DBAPIError(None, None, error) from error

"""One way to reach a store, whether it is a SQLite file or a PostgreSQL database.

`postgres` is imported only where it is used, since its driver is slow to load.
"""

import re
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic_core import to_json
from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Engine,
    Integer,
    Select,
    Table,
    inspect,
    text,
)
from sqlalchemy.exc import DBAPIError

from lutlock_service import private_files
from lutlock_service.errors import SetupError
from lutlock_service.store import schema, sqlite

if TYPE_CHECKING:
    from lutlock_service.store.postgres import Address

type Location = Path | Address


LOCK_TIMEOUT = 2.0
"""Seconds that a server waits for the write lock."""

_OPERATORS_LOCK_TIMEOUT = 30.0
_SET_UP = "`lutlock init` or `lutlock serve --dev` sets one up"


def locate(url: str) -> Location:
    scheme, _, rest = url.strip().partition("://")
    if re.fullmatch(r"postgres(ql)?(\+psycopg)?", scheme.lower()):
        from lutlock_service.store import postgres

        return postgres.Address.parse(f"postgresql://{rest}")
    if scheme.lower() == "sqlite" and re.fullmatch(r"/(?!:memory:)[^?]+", rest):
        return Path(rest[1:]).expanduser().absolute()
    # The URL is not quoted, since it may hold a password.
    raise SetupError(
        "The database must be a SQLite file, as in sqlite:////var/lib/lutlock.db, or PostgreSQL, "
        "as in postgresql://USER@HOST/NAME."
    )


def open_engine(location: Location, *, writable: bool, serving: bool = True) -> Engine:
    """A server's engine gives up soon. An operator's waits for long statements and busy locks."""
    lock_timeout = LOCK_TIMEOUT if serving else _OPERATORS_LOCK_TIMEOUT
    if isinstance(location, Path):
        return sqlite.open_engine(location, writable=writable, lock_timeout=lock_timeout)
    from lutlock_service.store import postgres

    return postgres.open_engine(
        location, writable=writable, lock_timeout=lock_timeout, serving=serving
    )


@contextmanager
def connect(location: Location, *, writable: bool) -> Iterator[Connection]:
    """A connection for an operator's command, with errors fit to be shown to them."""
    if isinstance(location, Path) and not (private_files.exists(location) and location.is_file()):
        raise SetupError(f"There is no store at {location}. {_SET_UP}.")
    engine = open_engine(location, writable=writable, serving=False)
    try:
        with engine.connect() as connection:
            yield connection
    except DBAPIError as error:
        raise SetupError(f"Cannot use the store at {location}: {cause(error)}.") from None
    finally:
        engine.dispose()


@contextmanager
def transaction(location: Location, *, writable: bool, as_is: bool = False) -> Iterator[Connection]:
    """One snapshot or one change, in a store of this release unless it is wanted `as_is`."""
    with connect(location, writable=writable) as connection, connection.begin():
        if writable and not isinstance(location, Path):
            from lutlock_service.store import postgres

            postgres.exclude_operators(connection)
            if as_is and is_blank(connection):
                postgres.allow_pauses(connection)
        if not as_is:
            if is_blank(connection):
                raise SetupError(f"There is no store at {location}. {_SET_UP}.")
            check_revision(connection.scalar(text("SELECT version_num FROM alembic_version")))
        yield connection


def write[T](connection: Connection, work: Callable[[Connection], T]) -> T:
    """One transaction, on a writable connection that is kept for many."""
    if connection.dialect.name == "sqlite":
        return sqlite.write(connection, work)
    with connection.begin():
        return work(connection)


def is_blank(connection: Connection) -> bool:
    return not inspect(connection).get_table_names()


def is_in_place(connection: Connection) -> bool:
    """Whether what a writer has just committed can be found again."""
    return connection.dialect.name != "sqlite" or sqlite.is_in_place(connection)


def erase_old_rows(connection: Connection) -> bool:
    """Outside a transaction. False if it must be tried again. PostgreSQL has no such means."""
    return connection.dialect.name != "sqlite" or sqlite.erase_old_pages(connection)


def erase_old_rows_at(location: Location) -> bool:
    """Likewise for an operator's command, which can wait for readers."""
    deadline = time.monotonic() + _OPERATORS_LOCK_TIMEOUT
    with connect(location, writable=True) as connection:
        while not (is_erased := erase_old_rows(connection)) and time.monotonic() < deadline:
            time.sleep(0.1)
    return is_erased


def read_bad_text(connection: Connection) -> None:
    """From now on, bytes that are not UTF-8 fail no query. PostgreSQL stores none."""
    if connection.dialect.name == "sqlite":
        sqlite.read_bad_text(connection)


def is_bad_data(connection: Connection, error: DBAPIError) -> bool:
    """Whether the fault was in the values, and not in the database or the way to it."""
    driver = connection.dialect.loaded_dbapi
    return isinstance(error.orig, (driver.DataError, driver.IntegrityError))


def check_revision(revision: object) -> None:
    if revision != schema.REVISION:
        raise SetupError("The store was written by a newer Lutlock. Upgrade this one.")


def migrate(connection: Connection) -> None:
    # Imported late: Alembic is large, and a server with a current store never needs it.
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "lutlock_service.store:migrations")
    command.upgrade(settings, schema.REVISION)


def stream(connection: Connection, query: Select[*tuple[Any, ...]]) -> Generator[Sequence[Any]]:
    """The rows, in constant memory. They come from the driver, in half of SQLAlchemy's time."""
    if connection.dialect.name == "sqlite":
        return sqlite.stream(connection, query)
    from lutlock_service.store import postgres

    return postgres.stream(connection, query)


def insert_many(connection: Connection, table: Table, rows: Sequence[Sequence[Any]]) -> None:
    """Takes tuples in the columns' order: binding by name would cost more than the insert."""
    if connection.dialect.name == "sqlite":
        sqlite.insert_many(connection, table, rows)
    else:
        from lutlock_service.store import postgres

        postgres.insert_many(connection, table, rows)


def among(dialect: str, column: Column[Any], parameter: str) -> ColumnElement[bool]:
    """The parameter is made by `listed`, so one prepared statement serves a list of any length."""
    if dialect == "sqlite":
        return column.in_(text(f"SELECT value FROM json_each(:{parameter})"))
    kind = "BIGINT" if isinstance(column.type, Integer) else "TEXT"
    items = f"SELECT CAST(json_array_elements_text(CAST(:{parameter} AS JSON)) AS {kind})"
    return column == text(f"ANY(ARRAY({items}))")


def listed(values: Iterable[int | str]) -> str:
    return to_json(list(values)).decode()


def without_transactions(connection: Connection) -> Connection:
    """For `Prepared` statements, each of which then sees the store as it is."""
    if connection.dialect.name == "sqlite":
        return connection
    return connection.execution_options(isolation_level="AUTOCOMMIT")


def cause(error: Exception) -> str:
    """On one line, and without the statement or the values that it failed on."""
    original = getattr(error, "orig", None) or error
    return str(original).partition("\n")[0] or type(original).__name__

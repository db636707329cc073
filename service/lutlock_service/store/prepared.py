"""The statements of every commit and lookup. SQLAlchemy would take longer than the database."""

import sqlite3
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError


class Prepared:
    """Its values are given in order, and pass as the driver has them: SQLite has no booleans."""

    def __init__(self, statement: Any) -> None:
        self._statement = statement
        self._compiled: dict[str, Any] = {}

    def run(self, connection: Connection, values: Sequence[Any] = ()) -> Sequence[Sequence[Any]]:
        """In the caller's transaction, if there is one."""
        if (dialect := connection.dialect.name) not in self._compiled:
            self._compiled[dialect] = self._statement.compile(connection)
        compiled = self._compiled[dialect]
        if dialect != "sqlite":
            from lutlock_service.store import postgres

            return postgres.run(connection, compiled, values)
        driver: Any = connection.connection.dbapi_connection
        assert driver.in_transaction or not self._statement.is_dml
        try:
            return list(driver.execute(compiled.string, values))
        except sqlite3.Error as error:
            raise DBAPIError(compiled.string, None, error) from error

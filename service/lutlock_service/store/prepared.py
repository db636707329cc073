"""The statements of every commit. SQLAlchemy takes longer to run one than SQLite does."""

import sqlite3
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.compiler import SQLCompiler


class Prepared:
    """Its values are given in order, and pass as the driver has them: no booleans come back."""

    def __init__(self, statement: Any) -> None:
        self._statement = statement
        compiled: SQLCompiler = statement.compile(dialect=sqlite.dialect())
        self._text, self._names = str(compiled), compiled.positiontup or []

    def run(self, connection: Connection, values: Sequence[Any] = ()) -> Sequence[Sequence[Any]]:
        """In the caller's transaction, if there is one. It begins none on SQLite."""
        if connection.dialect.name != "sqlite":
            found = connection.execute(self._statement, dict(zip(self._names, values, strict=True)))
            return found.all() if found.returns_rows else []
        driver: Any = connection.connection.dbapi_connection
        assert driver.in_transaction or not self._statement.is_dml
        try:
            return list(driver.execute(self._text, values))
        except sqlite3.Error as error:
            raise DBAPIError(self._text, None, error) from error

"""Single rows, which a request may need before it can do anything else.

Among a million keys, nearly every use is a lookup. So lookups have a thread and a connection of
their own, need no transaction, and share one query with all that arrived during the last.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import SQLAlchemyError

from lutlock_service.errors import Refusal
from lutlock_service.store import database
from lutlock_service.store.rows import Row, Rows

NAME_OR_ALIAS = "name or alias"
"""In place of a column of keys."""


class Lookup(NamedTuple):
    kind: Any
    column: str
    value: str


class Lookups:
    """For one thread."""

    def __init__(self, engine: Engine, rows: Rows) -> None:
        self._engine = engine
        self._rows = rows
        self._connection: Connection | None = None

    def answer(self, lookups: Sequence[Lookup]) -> list[Row | Refusal | None]:
        # SQLAlchemy would replace a lost connection with one that keeps its first snapshot.
        if self._connection is not None and not self._connection.invalidated:
            with suppress(SQLAlchemyError):  # It may have been lost while it was idle.
                return self._answer(self._connection, lookups)
        self.close()
        self._connection = database.without_transactions(self._engine.connect())
        return self._answer(self._connection, lookups)

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.invalidate()
            connection.close()

    def _answer(
        self, connection: Connection, lookups: Sequence[Lookup]
    ) -> list[Row | Refusal | None]:
        wanted, found = defaultdict(set), {}
        for kind, column, value in lookups:
            wanted[kind, column].add(value)
        try:
            for (kind, column), values in wanted.items():
                if column == NAME_OR_ALIAS:
                    found[kind, column] = self._rows.named_keys(connection, values)
                else:
                    found[kind, column] = self._rows.find_each(connection, kind, column, values)
        except Refusal as refusal:  # A bad row fails only those who asked for it.
            if len(lookups) == 1:
                return [refusal]
            return [self._answer(connection, [each])[0] for each in lookups]
        return [found[kind, column].get(value) for kind, column, value in lookups]

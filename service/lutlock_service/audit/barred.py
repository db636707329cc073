"""The keys and tokens that a log has taken out of use. Any number take the same memory."""

import sqlite3
from collections.abc import Sequence
from typing import Any, NamedTuple

from lutlock_service.errors import SetupError

_SLOTS = 1 << 20


class Bar(NamedTuple):
    """The record that did it."""

    seq: int
    action: str


class Barred:
    """They are in a temporary database, which goes to a nameless file once it passes 2 MiB."""

    def __init__(self) -> None:
        self._suspects = bytearray(_SLOTS)
        """By an id's hash. Every record is looked up, and this spares nearly all of them SQL."""
        self._database = sqlite3.connect("")
        self._run("CREATE TABLE barred (id PRIMARY KEY, seq, action) WITHOUT ROWID", ())

    def close(self) -> None:
        self._database.close()

    def find(self, row_id: str | None) -> Bar | None:
        if not self._suspects[hash(row_id) % _SLOTS]:
            return None
        found = self._run("SELECT seq, action FROM barred WHERE id = ?", [str(row_id)])
        return Bar(*found) if found else None

    def add(self, row_id: str, bar: Bar) -> None:
        self._suspects[hash(row_id) % _SLOTS] = True
        self._run("REPLACE INTO barred VALUES (?, ?, ?)", [str(row_id), *bar])

    def remove(self, row_id: str) -> None:
        self._run("DELETE FROM barred WHERE id = ?", [str(row_id)])

    def _run(self, statement: str, values: Sequence[object]) -> Any:
        try:
            return self._database.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            raise SetupError(f"Cannot use a temporary file: {error}. Set TMPDIR.") from None

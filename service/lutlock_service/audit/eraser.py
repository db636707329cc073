"""After a key is moved or destroyed, its row as it was must not stay on the disk."""

from collections.abc import Sequence

from sqlalchemy import Engine

from lutlock_service.access.actions import Action
from lutlock_service.audit.entry import Entry, Event
from lutlock_service.store import database

_ERASING = (Action.MOVE_KEY, Event.DESTROY_KEY)


class Eraser:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._is_owed = True  # The last run may have ended before it could.

    def after_commit(self, entries: Sequence[Entry]) -> None:
        """What a reader holds up is tried again when there is nothing to write."""
        erasing = any(entry.action in _ERASING for entry in entries if entry.row)
        if erasing or (self._is_owed and not entries):
            with self._engine.connect() as connection:
                self._is_owed = not database.erase_old_rows(connection)

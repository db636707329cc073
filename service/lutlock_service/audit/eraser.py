"""After a key is moved or destroyed, its row as it was must not stay on the disk."""

from collections.abc import Sequence

from sqlalchemy import Connection

from lutlock_service.access.actions import Action
from lutlock_service.audit.entry import Entry, Event
from lutlock_service.store import database

_ERASING = (Action.MOVE_KEY, Event.DESTROY_KEY)


class Eraser:
    def __init__(self) -> None:
        self._is_owed = True  # The last run may have ended before it could.

    def after_commit(self, connection: Connection, entries: Sequence[Entry]) -> None:
        """What a reader holds up is tried again when there is nothing to write."""
        erasing = any(entry.action in _ERASING for entry in entries if entry.row)
        if erasing or (self._is_owed and not entries):
            self._is_owed = not database.erase_old_rows(connection)

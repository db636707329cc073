"""Takes what is genuine from a backup of a damaged store, and begins an empty log.

Each row is judged before it is stored, so no damage can keep the others out. The backup keeps the
rest as evidence.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from cryptography.exceptions import InvalidTag
from sqlalchemy import Connection, true

from lutlock_driver import keys as blobs
from lutlock_service import clock, maintenance
from lutlock_service.audit import stored_head
from lutlock_service.audit.chain import Head
from lutlock_service.audit.entry import Entry, Event
from lutlock_service.backup.file import Backup
from lutlock_service.errors import Refusal
from lutlock_service.keys.alias import Alias
from lutlock_service.keys.key import Key, KeyState, Origin, Protection, Usage
from lutlock_service.seal import MasterKey, Wrapper
from lutlock_service.store import schema
from lutlock_service.store.rows import TABLES, Row, Rows

_KINDS = {table: kind for kind, table in TABLES.items()}


class Salvage:
    def __init__(self, connection: Connection, master: MasterKey) -> None:
        self.losses: list[str] = []
        self._connection = connection
        self._master = master
        self._rows = Rows(master.store_keys().rows)
        self._wrapper = Wrapper(master.store_keys().wrapping)
        self._names: set[str] = set()

    def load(self, backup: Backup) -> Head:
        """Returns the head of the new log, which is not signed yet."""
        old, last = Head(), 0
        for table, rows in backup.rows(self._master):
            if table is schema.head:
                found = Head._make(rows[0])
                old = found if found.is_signed_by(self._master.audit_keys().public_key) else old
            elif table in _KINDS:
                kept = [row for each in rows if (row := self._judge(_KINDS[table], each))]
                self._rows.insert(self._connection, kept)
                last = max([last, *(row.seq for row in kept)])
        last = max(last, old.seq)
        head = Head(seq=last, pruned_seq=last, epoch=old.epoch, generation=old.generation)
        return stored_head.begin(self._connection, head)

    def record(self) -> None:
        """Gives each row a record in the new log."""
        kind: Any
        for kind in TABLES:
            maintenance.change_each(self._connection, self._master, kind, true(), _salvaged)

    def _judge(self, kind: Any, stored: Sequence[Any]) -> Row | None:
        fault = "was edited"
        with suppress(Refusal):
            row: Row = self._rows.authenticate(kind, stored)
            if not isinstance(row, Key | Alias) or row.name is None:
                return row
            if row.name not in self._names:
                self._names.add(row.name)
                return row
            fault = "shares its name"
        rescued = _rescued(Key(*stored[:-1]), self._wrapper) if kind is Key else None
        fate = "Its secret is intact: it is kept, disabled and unnamed" if rescued else "It is lost"
        self.losses.append(f"{kind.__name__} {stored[0]!a} ({stored[1]!a}) {fault}. {fate}.")
        return rescued


def _salvaged(row: Row) -> Entry:
    return Entry(Event.SALVAGE, row=row)


def _rescued(key: Key, wrapper: Wrapper) -> Key | None:
    """A secret's wrapping vouches for its id, curve and public key. The rest grants the least."""
    try:
        secret = key.reveal(wrapper)
    except InvalidTag, KeyError, TypeError, ValueError:
        return None
    on_host = key.device is None
    return Key(
        id=key.id,
        name=None,
        curve=key.curve,
        usage=" ".join(usage for usage in Usage if usage in str(key.usage).split()),
        protection=Protection.HOST if on_host else Protection.DEVICE,
        exportable=False,
        origin=Origin.IMPORTED,
        state=KeyState.DISABLED,
        created_at=clock.now(),
        public_key=key.public_key,
        wrapped_scalar=key.wrapped_scalar,
        device=key.device,
        twin_mark=key.twin_mark if str(key.twin_mark).isalnum() else None,
        random_nonces=on_host or blobs.Usage.RANDOM_NONCES in secret.usage,  # It may have a twin.
        seq=1,
    )

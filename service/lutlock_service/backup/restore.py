"""Makes a store from a backup, in one transaction.

A backup knows nothing of what came after it. A token may since have been revoked, and a deletion
undone, so both are suspended until an admin decides. The log goes on as a new generation, so that
no one takes it for the one that was lost.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, select, true

from lutlock_service import maintenance
from lutlock_service.access import tokens
from lutlock_service.access.tokens import Token, TokenState
from lutlock_service.audit import stored_head
from lutlock_service.audit.chain import Head
from lutlock_service.audit.entry import OK, Entry, Event
from lutlock_service.audit.verify import verify
from lutlock_service.audit.walk import Tampered
from lutlock_service.backup.file import Backup
from lutlock_service.data_directory import DataDirectory
from lutlock_service.errors import Code, Refusal, SetupError
from lutlock_service.keys.key import Key, KeyState
from lutlock_service.seal import MasterKey
from lutlock_service.store import database, schema
from lutlock_service.store.rows import TABLES, R, Rows

_ROWS_AT_A_TIME = 1000


class Restored(NamedTuple):
    head: Head
    tokens: int
    deletions: int
    """How many of each were suspended."""
    fault: str | None
    """Why the store had to be salvaged."""


def restore(
    backup: Backup, master: MasterKey, directory: DataDirectory, *, salvage: bool = False
) -> Restored:
    admin_secret, fault = tokens.new_secret(), None
    with directory.as_it_is() as connection:
        if not database.is_blank(connection):
            raise SetupError(
                f"{directory.database} is not empty, and a restore replaces nothing. Choose "
                "another --data-dir or --database."
            )
        database.migrate(connection)
        for table, rows in backup.rows(master):
            database.insert_many(connection, table, rows)
        # Anyone can encrypt to the backup key, so it is this that shows the content to be ours.
        try:
            head = verify(connection, master=master)
        except Tampered as found:
            if not salvage:
                raise
            head, fault = _begin_again(connection, master), str(found)
        backup.header.seal.write(connection)

        head = head._replace(generation=head.generation + 1).signed(master.audit_keys())
        stored_head.write(connection, head)
        detail = f"generation={head.generation} backup_time={backup.header.time}"
        outcome = Code.STORE_TAMPERED if fault else OK
        restored = Entry(Event.RESTORE, outcome=outcome, detail=detail)
        maintenance.record(connection, master, [restored], head)
        if fault:
            kind: Any
            for kind in TABLES:
                _change(connection, master, kind, true(), lambda row: Entry(Event.SALVAGE, row=row))
        active = schema.tokens.c.state == TokenState.ACTIVE
        suspended = _change(connection, master, Token, active, _suspend_token)
        waiting = schema.keys.c.state == KeyState.PENDING_DELETION
        spared = _change(connection, master, Key, waiting, _suspend_deletion)
        head = maintenance.record(connection, master, [maintenance.new_admin(admin_secret)])
    directory.keep_admin_token(admin_secret)
    return Restored(head, suspended, spared, fault)


def _begin_again(connection: Connection, master: MasterKey) -> Head:
    """Drops the log, and every row that is not genuine. The backup keeps them as evidence."""
    rows, stored = Rows(master.store_keys().rows), connection.execute(select(schema.head)).first()
    old = Head._make(stored) if stored else Head()
    if not old.is_signed_by(master.audit_keys().public_key):
        old = Head()
    last = old.seq
    kind: Any
    for kind, table in TABLES.items():
        forged = []
        for row in database.stream(connection, select(table)):
            try:
                last = max(last, rows.authenticate(kind, row).seq)
            except Refusal:
                forged.append(row.id)
        for row_id in forged:
            connection.execute(delete(table).where(table.c.id == row_id))
    connection.execute(delete(schema.audit))
    connection.execute(delete(schema.head))
    head = Head(seq=last, pruned_seq=last, epoch=old.epoch, generation=old.generation)
    return stored_head.begin(connection, head)


def _suspend_token(token: Token) -> Entry:
    return Entry(Event.SUSPEND_TOKEN, row=token._replace(state=TokenState.SUSPENDED))


def _suspend_deletion(key: Key) -> Entry:
    spared = key._replace(state=KeyState.DISABLED, delete_at=None, restores_to=None)
    return Entry(
        Event.SUSPEND_DELETION, key_id=key.id, detail=f"was_due={key.delete_at}", row=spared
    )


def _change(
    connection: Connection,
    master: MasterKey,
    kind: type[R],
    which: ColumnElement[bool],
    change: Callable[[R], Entry],
) -> int:
    rows, table = Rows(master.store_keys().rows), TABLES[kind]
    page = select(table).where(which).order_by(table.c.id).limit(_ROWS_AT_A_TIME)
    count, after = 0, ""
    while found := connection.execute(page.where(table.c.id > after)).all():
        entries = [change(rows.authenticate(kind, stored)) for stored in found]
        maintenance.record(connection, master, entries)
        count, after = count + len(found), found[-1].id
    return count

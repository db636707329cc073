"""Makes a store from a backup, in one transaction.

A backup knows nothing of what came after it. A token may since have been revoked, and a deletion
undone, so both are suspended until an admin decides. The log goes on as a new generation, so that
no one takes it for the one that was lost.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from lutlock_service import maintenance
from lutlock_service.access import tokens
from lutlock_service.access.tokens import Token, TokenState
from lutlock_service.audit import stored_head
from lutlock_service.audit.chain import Head
from lutlock_service.audit.entry import OK, Entry, Event
from lutlock_service.audit.index import Indexer
from lutlock_service.audit.verify import verify
from lutlock_service.audit.walk import Tampered
from lutlock_service.backup.file import Backup
from lutlock_service.backup.salvage import Salvage
from lutlock_service.data_directory import DataDirectory
from lutlock_service.errors import Code, SetupError
from lutlock_service.keys.key import Key, KeyState
from lutlock_service.seal import MasterKey
from lutlock_service.store import database, schema


class Restored(NamedTuple):
    head: Head
    tokens: int
    deletions: int
    """How many of each were suspended."""
    fault: str | None
    """Why the store had to be salvaged."""
    losses: Sequence[str]
    """A sentence for each row that the salvage could not keep as it was."""
    admin_token: Path


def restore(
    backup: Backup, master: MasterKey, directory: DataDirectory, *, salvage: bool = False
) -> Restored:
    try:
        return _restore(backup, master, directory, None)
    except Tampered as fault:
        if not salvage:
            raise
        backup.rewind()
        return _restore(backup, master, directory, str(fault))


def _restore(
    backup: Backup, master: MasterKey, directory: DataDirectory, fault: str | None
) -> Restored:
    admin_secret = tokens.new_secret()
    with directory.as_it_is() as connection:
        if not database.is_blank(connection):
            raise SetupError(
                f"{directory.database} is not empty, and a restore replaces nothing. Choose "
                "another --data-dir or --database."
            )
        database.migrate(connection)
        salvage = Salvage(connection, master)
        head = salvage.load(backup) if fault else _load(connection, backup, master)

        head = head._replace(generation=head.generation + 1)
        head = stored_head.write_seal(connection, head, backup.header.seal, master.audit_keys())
        detail = f"generation={head.generation} backup_time={backup.header.time}"
        outcome = Code.STORE_TAMPERED if fault else OK
        restored = Entry(Event.RESTORE, outcome=outcome, detail=detail)
        maintenance.record(connection, master, [restored], head)
        if fault:
            salvage.record()
        active = schema.tokens.c.state == TokenState.ACTIVE
        suspended = maintenance.change_each(connection, master, Token, active, _suspend_token)
        waiting = schema.keys.c.state == KeyState.PENDING_DELETION
        spared = maintenance.change_each(connection, master, Key, waiting, _suspend_deletion)
        head = maintenance.record(connection, master, [maintenance.new_admin(admin_secret)])
    token_file = directory.keep_restored_token(admin_secret)
    return Restored(head, suspended, spared, fault, salvage.losses, token_file)


def _load(connection: Connection, backup: Backup, master: MasterKey) -> Head:
    for table, rows in backup.rows(master):
        try:
            database.insert_many(connection, table, rows)
        except DBAPIError as error:
            if database.is_bad_data(connection, error):
                raise Tampered(f"A row of {table.name} holds what no store can.") from None
            raise
    # Anyone can encrypt to the backup key, so it is this that shows the content to be ours.
    head = verify(connection, master=master)
    Indexer().rebuild(connection, head)
    return head


def _suspend_token(token: Token) -> Entry:
    return Entry(Event.SUSPEND_TOKEN, row=token._replace(state=TokenState.SUSPENDED))


def _suspend_deletion(key: Key) -> Entry:
    spared = key._replace(state=KeyState.DISABLED, delete_at=None, restores_to=None)
    return Entry(
        Event.SUSPEND_DELETION, key_id=key.id, detail=f"was_due={key.delete_at}", row=spared
    )

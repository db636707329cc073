"""Changes that rest on the unseal material and not on a token.

Each runs in the caller's transaction and goes through the log's writer, so it is recorded, and is
safe beside running servers.
"""

from collections.abc import Callable, Sequence

from sqlalchemy import ColumnElement, Connection, select

from lutlock_service import clock
from lutlock_service.access import summary, tokens
from lutlock_service.access.actions import Action
from lutlock_service.access.tokens import Role, Token, TokenState
from lutlock_service.audit import stored_head
from lutlock_service.audit.chain import Head
from lutlock_service.audit.entry import Entry, Event
from lutlock_service.audit.writer import Writer
from lutlock_service.errors import SetupError
from lutlock_service.identifiers import new_id
from lutlock_service.seal import MasterKey
from lutlock_service.store import database
from lutlock_service.store.rows import TABLES, Row, Rows
from lutlock_service.unsealing import Material, Seal

_ROWS_AT_A_TIME = 1000


def begin_store(connection: Connection, material: Material, admin_secret: str) -> None:
    master = MasterKey()
    database.migrate(connection)
    head = stored_head.begin(connection, Head())
    head = stored_head.write_seal(
        connection, head, Seal.around(master, material), master.audit_keys()
    )
    record(connection, master, [new_admin(admin_secret)], head)


def new_admin(secret: str) -> Entry:
    admin = Token(
        id=new_id(),
        name="admin",
        role=Role.ADMIN,
        state=TokenState.ACTIVE,
        created_at=clock.now(),
        digest=tokens.digest_of(secret),
    )
    return Entry(Action.CREATE_TOKEN, detail=summary.of(admin), row=admin)


def rekey(connection: Connection, master: MasterKey, *, old: Seal, new: Seal) -> None:
    detail = f"threshold={new.threshold} shares={new.share_count}" if new.threshold else "key_file"
    head = record(connection, master, [Entry(Event.REKEY, detail=detail)])
    if Seal.read(connection) != old:
        raise SetupError("Another rekey finished first, and this one has changed nothing.")
    stored_head.write_seal(connection, head, new, master.audit_keys())


def record(
    connection: Connection, master: MasterKey, entries: Sequence[Entry], known: Head | None = None
) -> Head:
    writer = Writer(master.audit_keys(), Rows(master.store_keys().rows))
    head, receipts = writer.append(connection, entries, known)
    for receipt in receipts:
        if receipt.refusal:
            raise SetupError(receipt.refusal.detail)
    return head


def change_each[R: Row](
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
        record(connection, master, entries)
        count, after = count + len(found), found[-1].id
    return count

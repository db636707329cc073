"""Checks a store's log, and its rows against the log, in one snapshot.

What the result is worth depends on where the signing key comes from. The unseal material, a saved
head or the public key fixes it. With none, the store vouches for itself, and only careless changes
are found.
"""

from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Any

from sqlalchemy import Connection, func, select, union_all
from sqlalchemy.exc import DBAPIError

from lutlock_service.audit import chain, stored_head
from lutlock_service.audit.chain import Head, Record
from lutlock_service.audit.conduct import Conduct
from lutlock_service.audit.walk import Tampered, Walk, check_saved, marks_of
from lutlock_service.canonical import are_plain
from lutlock_service.errors import Refusal
from lutlock_service.seal import AuditKeys, MasterKey
from lutlock_service.store import database, schema
from lutlock_service.store.rows import TABLES, Rows

_audit = schema.audit.c
_RECORDS = select(schema.audit).order_by(_audit.seq)


def verify(
    connection: Connection,
    *,
    master: MasterKey | None,
    saved: Head | None = None,
    public_key: str | None = None,
) -> Head:
    head = read_head(connection)
    keys = master.audit_keys() if master else None
    public_key = public_key or (keys or saved or head).public_key
    if head.pruned_seq != 0 and not head.is_signed_by(public_key):
        raise Tampered("The head has a bad signature.")

    with closing(Conduct()) as conduct:
        _check_kept(connection, head, conduct)
        _walk(connection, head, conduct, keys, saved).end_at(head, public_key)
    check_saved(saved, public_key, after=head.pruned_seq, head=head)
    if not stored_head.has_its_seal(connection, head):
        raise Tampered(
            "The seal's row was edited or put back, so the present unseal material may open "
            "neither the store nor a new backup."
        )
    if master:
        _check_macs(connection, Rows(master.store_keys().rows))
    _check_rows_are_newest(connection)
    _check_names(connection)
    return head


def read_head(connection: Connection) -> Head:
    stored = connection.execute(select(schema.head)).first()
    if stored is None:
        raise Tampered("The signed head is missing.")
    return Head(*stored)


def kept_rows(connection: Connection, head: Head) -> Generator[Sequence[Any]]:
    return database.stream(connection, _RECORDS.where(_audit.seq <= head.pruned_seq))


def chained_rows(connection: Connection, head: Head) -> Generator[Sequence[Any]]:
    return database.stream(connection, _RECORDS.where(_audit.seq > head.pruned_seq))


def _judge(record: Record, conduct: Conduct) -> None:
    if not are_plain(record):
        raise Tampered(f"Record {record.seq} was edited: a field has another type.")
    conduct.step(record)


def _check_kept(connection: Connection, head: Head, conduct: Conduct) -> None:
    digest, seq = chain.GENESIS, None
    try:
        for row in kept_rows(connection, head):
            record = Record._make(row[:-2])
            digest, seq = chain.link_kept(digest, row), record.seq
            _judge(record, conduct)
    except AttributeError, DBAPIError, TypeError, ValueError:
        raise Tampered(f"Record {head.pruned_seq + 1} or one before it cannot be read.") from None
    if head.pruned_seq and digest.hex() != head.kept_hash:
        raise Tampered(
            f"The records kept from before record {head.pruned_seq + 1} were changed. The "
            "archives have them as they were."
        )
    if seq is not None and not head.pruned_seq:
        raise Tampered(f"Record {seq} was added before the first.")


def _walk(
    connection: Connection, head: Head, conduct: Conduct, keys: AuditKeys | None, saved: Head | None
) -> Walk:
    start = bytes.fromhex(head.pruned_hash) if head.pruned_seq else chain.GENESIS
    walk = Walk(head.pruned_seq, start, marks_of(saved, head))
    try:
        for row in chained_rows(connection, head):
            record = walk.step_stored(row, keys)
            _judge(record, conduct)
    except DBAPIError, TypeError, ValueError:
        raise Tampered(f"Record {walk.seq + 1} cannot be read.") from None
    return walk


def _check_macs(connection: Connection, rows: Rows) -> None:
    kind: Any
    for kind, table in TABLES.items():
        for stored in database.stream(connection, select(table)):
            try:
                rows.authenticate(kind, stored)
            except Refusal:
                name = kind.__name__
                raise Tampered(f"{name} {stored[0]} was made or edited outside Lutlock.") from None


def _check_rows_are_newest(connection: Connection) -> None:
    """The rows must be exactly those that the log last wrote."""
    changed, seq = _audit.changed, _audit.seq
    logged = select(changed, func.max(seq)).where(changed.is_not(None)).group_by(changed)
    stored = union_all(*(select(table.c.id, table.c.seq) for table in TABLES.values())).subquery()

    if lost := connection.execute(logged.except_(select(stored)).limit(1)).first():
        row_id, last_change = lost
        found = connection.scalar(select(stored.c.seq).where(stored.c.id == row_id))
        state = "is missing" if found is None else f"was put back as it was at record {found}"
        raise Tampered(f"The row {row_id}, last written by record {last_change}, {state}.")
    if extra := connection.scalar(select(stored).except_(logged).limit(1)):
        raise Tampered(f"The row {extra} was written by no record.")


def _check_names(connection: Connection) -> None:
    """A name can be given again while the row that has it is hidden."""
    name = union_all(select(schema.keys.c.name), select(schema.aliases.c.name)).subquery().c.name
    repeated = select(name).group_by(name).having(func.count(name) > 1)
    if shared := connection.scalar(repeated.limit(1)):
        raise Tampered(f"The name {shared} was given twice, so it may lead to another key.")

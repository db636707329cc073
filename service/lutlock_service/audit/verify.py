"""Checks a store's log, and its rows against the log, in one snapshot and constant memory.

What the result is worth depends on where the signing key comes from. The unseal key or a saved
head fixes it. With neither, the store vouches for itself, and only careless changes are found.
"""

import hmac

from sqlalchemy import Connection, func, select, union_all
from sqlalchemy.exc import DBAPIError

from lutlock_service.access.tokens import Token
from lutlock_service.audit import chain
from lutlock_service.audit.chain import Head
from lutlock_service.errors import Refusal
from lutlock_service.keys.alias import Alias
from lutlock_service.keys.key import Key
from lutlock_service.seal import AuditKeys, MasterKey
from lutlock_service.store import schema
from lutlock_service.store.rows import TABLES, R, Rows


class Tampered(Exception):  # noqa: N818
    """The message names the first bad record or row."""


def verify(connection: Connection, *, master: MasterKey | None, saved: Head | None) -> Head:
    stored = connection.execute(select(schema.head)).first()
    if stored is None:
        raise Tampered("The signed head is missing.")
    head = Head(*stored)
    keys = master.audit_keys() if master else None
    public_key = keys.public_key if keys else saved.public_key if saved else head.public_key
    if saved and not saved.is_signed_by(public_key):
        raise Tampered("The saved head is not one of this log's: its signature does not match.")

    last_seq, digest = _walk(connection, keys, saved)
    if not head.is_signed_by(public_key):
        raise Tampered(f"The head, after record {last_seq}, has a bad signature.")
    for name, signed in (("signed", head), ("saved", saved)):
        if signed and last_seq < signed.seq:
            raise Tampered(
                f"Record {last_seq + 1} is missing: the log was cut short, and the {name} head "
                f"is at record {signed.seq}."
            )
    if last_seq > head.seq:
        raise Tampered(f"Record {head.seq + 1} was added after the signed head.")
    if digest.hex() != head.hash:
        raise Tampered(f"The chain was rewritten at or before record {last_seq}.")

    if master:
        rows = Rows(master.store_keys().rows)
        _check_macs(connection, rows, Key)
        _check_macs(connection, rows, Alias)
        _check_macs(connection, rows, Token)
    _check_rows_are_newest(connection)
    return head


def _walk(connection: Connection, keys: AuditKeys | None, saved: Head | None) -> tuple[int, bytes]:
    seq, digest = 0, chain.GENESIS
    try:
        for row in connection.execute(select(schema.audit).order_by("seq")):
            record, (stored_digest, stored_tag) = row[:-2], row[-2:]
            if record[1] != seq + 1:
                raise Tampered(f"Record {seq + 1} is missing: record {record[1]} is in its place.")
            digest = chain.link(digest, record)
            if digest != stored_digest:
                raise Tampered(f"Record {seq + 1} was edited or moved: its hash does not match.")
            if keys and not hmac.compare_digest(stored_tag, chain.tag(digest, keys)):
                raise Tampered(f"Record {seq + 1} was rewritten: its tag does not match.")
            seq += 1
            if saved and seq == saved.seq and digest.hex() != saved.hash:
                raise Tampered(f"The log differs from the saved head at or before record {seq}.")
    except (DBAPIError, TypeError, ValueError):
        raise Tampered(f"Record {seq + 1} cannot be read.") from None
    return seq, digest


def _check_macs(connection: Connection, rows: Rows, kind: type[R]) -> None:
    for stored in connection.execute(select(TABLES[kind])):
        try:
            rows.authenticate(kind, stored)
        except Refusal:
            name = kind.__name__
            raise Tampered(f"{name} {stored.id} was made or edited outside Lutlock.") from None


def _check_rows_are_newest(connection: Connection) -> None:
    """The rows must be exactly those that the log last wrote."""
    changed, seq = schema.audit.c.changed, schema.audit.c.seq
    logged = select(changed, func.max(seq)).where(changed.is_not(None)).group_by(changed)
    stored = union_all(*(select(table.c.id, table.c.seq) for table in TABLES.values())).subquery()

    if lost := connection.execute(logged.except_(select(stored)).limit(1)).first():
        row_id, last_change = lost
        found = connection.scalar(select(stored.c.seq).where(stored.c.id == row_id))
        state = "is missing" if found is None else f"was put back as it was at record {found}"
        raise Tampered(f"The row {row_id}, last written by record {last_change}, {state}.")
    if extra := connection.scalar(select(stored).except_(logged).limit(1)):
        raise Tampered(f"The row {extra} was written by no record.")

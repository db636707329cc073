"""Extends the log. This is the only code that changes a store in use.

One transaction, which holds the write lock from its start:

1. checks the stored head, so that a forged or rolled-back log is never signed;
2. puts each entry to the `Arbiter`, which stores its row;
3. chains the records and signs the new head.

An entry that is overruled is recorded as refused, and the others are not affected.
"""

from collections.abc import Sequence

from sqlalchemy import Connection, func, insert, select, update
from sqlalchemy.dialects import sqlite

from lutlock_service import clock
from lutlock_service.audit import chain
from lutlock_service.audit.arbiter import Arbiter
from lutlock_service.audit.chain import Head, Record
from lutlock_service.audit.entry import Entry, Receipt
from lutlock_service.errors import Refusal, SetupError
from lutlock_service.keys.key import Key
from lutlock_service.seal import AuditKeys
from lutlock_service.store import schema
from lutlock_service.store.rows import Rows

_READ_HEAD = select(schema.head).with_for_update()
_WRITE_HEAD = update(schema.head)
# Compiled once and given tuples: binding by name would cost more than the insert itself.
_WRITE_RECORDS = str(insert(schema.audit).compile(dialect=sqlite.dialect()))


class Writer:
    """Each method runs in the caller's transaction."""

    def __init__(self, keys: AuditKeys, rows: Rows) -> None:
        self._keys = keys
        self._rows = rows

    def begin_log(self, connection: Connection) -> Head:
        head = Head.sign(self._keys, seq=0, digest=chain.GENESIS, time=clock.now(), epoch=0)
        connection.execute(insert(schema.head), head._asdict())
        return head

    def read_head(self, connection: Connection, known: Head | None) -> Head:
        """The stored head, if it is genuine and continues the last one that this process saw."""
        stored = connection.execute(_READ_HEAD).first()
        if stored is None:
            raise _damaged("its head is missing")
        head = Head(*stored)
        if head == known:
            return head
        if not head.is_signed_by(self._keys.public_key):
            raise _damaged("its head has a bad signature")
        if known is not None and not _contains(connection, known):
            raise _damaged(f"it no longer leads to record {known.seq}")
        last_seq = connection.scalar(select(func.max(schema.audit.c.seq)))
        if last_seq != head.seq or not _contains(connection, head):
            raise _damaged(f"it does not end at its head, record {head.seq}")
        return head

    def append(
        self, connection: Connection, entries: Sequence[Entry], known: Head
    ) -> tuple[Head, list[Receipt]]:
        head = self.read_head(connection, known)
        seq, digest, time = head.seq, bytes.fromhex(head.hash), clock.now()
        arbiter = Arbiter(connection, self._rows, entries, head.epoch)
        records, receipts = [], []

        for entry in entries:
            seq += 1
            refusal = None
            try:
                arbiter.admit(entry, seq)
            except Refusal as overruled:
                refusal, entry = overruled, _refused(entry, overruled)
            record = _record(entry, seq, time)
            digest = chain.link(digest, record)
            records.append((*record, digest, chain.tag(digest, self._keys)))
            receipts.append(Receipt(seq, arbiter.epoch, refusal))

        head = Head.sign(self._keys, seq=seq, digest=digest, time=time, epoch=arbiter.epoch)
        arbiter.finish()
        connection.exec_driver_sql(_WRITE_RECORDS, records)
        connection.execute(_WRITE_HEAD, head._asdict())
        return head, receipts


def _refused(entry: Entry, refusal: Refusal) -> Entry:
    never_stored = isinstance(entry.row, Key) and entry.row.seq == 0
    key_id = None if never_stored else entry.key_id
    return entry._replace(outcome=refusal.code, key_id=key_id, row=None)


def _record(entry: Entry, seq: int, time: str) -> Record:
    return Record(
        chain.VERSION,
        seq,
        time,
        entry.principal,
        entry.action,
        entry.key_id,
        entry.outcome,
        entry.backend,
        entry.request_id,
        entry.input,
        entry.detail,
        None if entry.row is None else entry.row.id,
    )


def _contains(connection: Connection, head: Head) -> bool:
    digest = connection.scalar(select(schema.audit.c.hash).where(schema.audit.c.seq == head.seq))
    return bool(digest == bytes.fromhex(head.hash))


def _damaged(cause: str) -> SetupError:
    return SetupError(
        f"The audit log will not be extended: {cause}. Run `lutlock audit verify`, and restore "
        "the store from a copy that passes."
    )

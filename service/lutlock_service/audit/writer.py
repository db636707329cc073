"""Extends the log. This is the only code that changes a store in use.

One transaction, which holds the write lock from its start:

1. checks the stored head, so that a forged or rolled-back log is never signed;
2. authorises again each entry that was authorised under an older epoch;
3. stores the entries' rows, raising the epoch for each change to an existing one;
4. chains the records and signs the new head.

An entry that fails in 2 or 3 is recorded as refused, and the others are not affected.
"""

from collections.abc import Sequence

from sqlalchemy import Connection, func, insert, select, update
from sqlalchemy.dialects import sqlite

from lutlock_service import clock
from lutlock_service.access import policy
from lutlock_service.access.tokens import Token
from lutlock_service.audit import chain
from lutlock_service.audit.chain import Head, Record
from lutlock_service.audit.entry import OK, Entry, Receipt
from lutlock_service.errors import Code, Refusal, SetupError
from lutlock_service.keys import twins
from lutlock_service.keys.key import Key
from lutlock_service.seal import AuditKeys
from lutlock_service.store import schema
from lutlock_service.store.rows import Row, Rows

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
        seq, digest, epoch, time = head.seq, bytes.fromhex(head.hash), head.epoch, clock.now()
        names = {e.row.name for e in entries if isinstance(e.row, Key) and e.row.name is not None}
        taken = self._rows.taken_names(connection, names)
        new_rows: list[Row] = []
        records, receipts = [], []

        for entry in entries:
            seq += 1
            refusal = None
            try:
                if entry.epoch is not None and entry.epoch != epoch:
                    self._authorise_again(connection, entry)
                if entry.row is not None and entry.row.seq == 0:
                    _claim_name(entry.row, taken)
                    new_rows.append(
                        self._settled(connection, entry.row, new_rows)._replace(seq=seq)
                    )
                elif entry.row is not None:
                    self._replace(connection, entry.row, seq)
                    epoch += 1
            except Refusal as overruled:
                refusal, entry = overruled, _refused(entry, overruled)
            record = _record(entry, seq, time)
            digest = chain.link(digest, record)
            records.append((*record, digest, chain.tag(digest, self._keys)))
            receipts.append(Receipt(seq, epoch, refusal))

        head = Head.sign(self._keys, seq=seq, digest=digest, time=time, epoch=epoch)
        self._rows.insert(connection, new_rows)
        connection.exec_driver_sql(_WRITE_RECORDS, records)
        connection.execute(_WRITE_HEAD, head._asdict())
        return head, receipts

    def _authorise_again(self, connection: Connection, entry: Entry) -> None:
        policy.check_token(self._rows.find(connection, Token, "id", entry.principal))
        if entry.used_stored_key and entry.key_id is not None and entry.outcome == OK:
            key = policy.check_found(self._rows.find(connection, Key, "id", entry.key_id))
            policy.check_use(key, entry.action)

    def _settled(self, connection: Connection, row: Row, pending: Sequence[Row]) -> Row:
        if not isinstance(row, Key) or row.twin_mark is None:
            return row
        others = [each for each in pending if isinstance(each, Key)]
        return twins.kept_apart(row, others + self._rows.marked(connection, row.twin_mark))

    def _replace(self, connection: Connection, row: Row, seq: int) -> None:
        if not self._rows.replace(connection, row._replace(seq=seq), last_seq=row.seq):
            raise Refusal(Code.CHANGED_MEANWHILE, "Another request changed it first. Try again.")


def _claim_name(row: Row, taken: set[str]) -> None:
    if isinstance(row, Key) and row.name is not None:
        if row.name in taken:
            raise Refusal(
                Code.NAME_TAKEN, "A key already has that name, and names are never reused."
            )
        taken.add(row.name)


def _refused(entry: Entry, refusal: Refusal) -> Entry:
    never_stored = entry.row is not None and entry.row.seq == 0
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

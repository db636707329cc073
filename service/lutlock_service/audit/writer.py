"""Extends the log. This is the only code that changes a key, an alias or a token.

One transaction, which holds the write lock from its start:

1. checks the stored head, so that a forged or rolled-back log is never signed;
2. puts each entry to the `Arbiter`, which stores its row;
3. chains the records and signs the new head.

An entry that is overruled is recorded as refused, and the others are not affected.
"""

from collections.abc import Sequence

from sqlalchemy import Connection

from lutlock_service.audit import chain, stored_head
from lutlock_service.audit.arbiter import Arbiter
from lutlock_service.audit.chain import Head
from lutlock_service.audit.entry import Entry, Receipt
from lutlock_service.audit.index import Indexer
from lutlock_service.errors import Refusal
from lutlock_service.keys.key import Key
from lutlock_service.seal import AuditKeys
from lutlock_service.store import database, schema
from lutlock_service.store.rows import Rows


class Writer:
    def __init__(self, keys: AuditKeys, rows: Rows) -> None:
        self._keys = keys
        self._rows = rows
        self._indexer = Indexer()
        self._latest = ""
        """Of any head so far. The present one's time may be from our own clock, however slow."""

    def append(
        self, connection: Connection, entries: Sequence[Entry], known: Head | None
    ) -> tuple[Head, list[Receipt]]:
        """Runs in the caller's transaction."""
        head = stored_head.lock(connection, self._keys, known)
        seq, digest, time = head.seq, bytes.fromhex(head.hash), chain.time_after(head)
        self._latest = max(self._latest, head.time)
        arbiter = Arbiter(connection, self._rows, entries, head.epoch, self._latest)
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

        arbiter.finish()
        database.insert_many(connection, schema.audit, records)
        self._indexer.follow(connection, head, records)
        head = head._replace(seq=seq, hash=digest.hex(), time=time, epoch=arbiter.epoch)
        return stored_head.write(connection, head.signed(self._keys)), receipts


def _refused(entry: Entry, refusal: Refusal) -> Entry:
    never_stored = isinstance(entry.row, Key) and entry.row.seq == 0
    key_id = None if never_stored else entry.key_id
    return entry._replace(outcome=refusal.code, key_id=key_id, row=None)


def _record(entry: Entry, seq: int, time: str) -> tuple[object, ...]:
    """The fields of a `Record`."""
    return (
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

"""Removes from the store the records that an archive holds.

The signed head says where the stored chain now begins. Records that changed a row stay, since
they are what shows an old row put back, and the head carries a chain of their own.
"""

import time
from pathlib import Path

from sqlalchemy import Connection, delete, select

from lutlock_service import maintenance, private_files
from lutlock_service.audit import chain, export, index, search, stored_head
from lutlock_service.audit.chain import Head
from lutlock_service.audit.entry import Entry, Event
from lutlock_service.audit.walk import Tampered, Walk
from lutlock_service.seal import AuditKeys, MasterKey
from lutlock_service.store import database, schema
from lutlock_service.store.database import Location

STEP = 2000
"""Records in one transaction. Each leaves a whole log, so a prune may be stopped at any point."""

_audit = schema.audit.c


def prune(location: Location, master: MasterKey, archive: Path, before: str | None) -> range:
    """Returns the records that it took out of the chain."""
    keys = master.audit_keys()
    with database.connect(location, writable=True) as connection:
        with connection.begin():
            first = stored_head.lock(connection, keys, None).pruned_seq
        private_files.sync(archive)
        archived = export.verify(
            [archive], public_key=keys.public_key, saved=None, after=first
        ).head
        with connection.begin():
            head = stored_head.lock(connection, keys, None)
            last = search.last_before(connection, before, head.seq) if before else head.seq
            last = min(last, archived.seq)
            if last <= head.pruned_seq:
                return range(0)
            if not stored_head.continues(connection, head, archived):
                raise Tampered(f"The log differs from {archive} at or before {archived.seq}.")
            entry = Entry(Event.PRUNE, detail=f"through={last} archive_head={archived.hash}")
            head = maintenance.record(connection, master, [entry], head)
        while head.pruned_seq < last:
            began = time.monotonic()
            with connection.begin():
                head = _step(connection, keys, head, last)
            time.sleep(time.monotonic() - began)  # Servers need the write lock too.
    return range(first + 1, last + 1)


def _step(connection: Connection, keys: AuditKeys, known: Head, last: int) -> Head:
    """Checks what it removes, so that pruning destroys no evidence."""
    head = stored_head.lock(connection, keys, known)
    end = min(last, head.pruned_seq + STEP)
    within = _audit.seq.between(head.pruned_seq + 1, end)
    walk = Walk(head.pruned_seq, bytes.fromhex(head.pruned_hash))
    kept = bytes.fromhex(head.kept_hash)
    for row in connection.execute(select(schema.audit).where(within).order_by(_audit.seq)).all():
        walk.step_stored(row, keys)
        if row.changed is not None:
            kept = chain.link_kept(kept, row)
    if walk.seq < end:
        raise Tampered(f"Record {walk.seq + 1} is missing.")
    connection.execute(delete(schema.audit).where(within, _audit.changed.is_(None)))
    index.forget(connection, head.pruned_seq, end)
    head = head._replace(pruned_seq=walk.seq, pruned_hash=walk.digest.hex(), kept_hash=kept.hex())
    return stored_head.write(connection, head.signed(keys))

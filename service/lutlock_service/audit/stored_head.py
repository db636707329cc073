"""The head's row, which is also the store's write lock. It is believed only once checked."""

from functools import lru_cache

from sqlalchemy import Connection, insert, literal_column, select, true, update

from lutlock_service.audit.chain import Head
from lutlock_service.errors import SetupError
from lutlock_service.seal import AuditKeys
from lutlock_service.store import schema
from lutlock_service.store.prepared import Prepared
from lutlock_service.unsealing import Seal

_audit, _head = schema.audit.c, schema.head.c

_LOCK = Prepared(
    select(
        schema.head,
        schema.seal,
        select(_audit.hash).where(_audit.seq == _head.seq).scalar_subquery(),
        select(_audit.seq)
        .where(_audit.seq == _head.pruned_seq + literal_column("1"))
        .scalar_subquery(),
    )
    .select_from(schema.head.outerjoin(schema.seal, true()))
    .with_for_update(of=schema.head)
)
_HEAD_SIZE = len(Head._fields)
_digest = lru_cache(maxsize=1)(Seal.digest)
_WRITE = Prepared(update(schema.head))


class Damaged(SetupError):  # noqa: N818
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The audit log will not be extended: {cause}. Run `lutlock audit verify`, and "
            "restore the store from a backup."
        )


def begin(connection: Connection, head: Head) -> Head:
    connection.execute(insert(schema.head), head._asdict())
    return head


def write(connection: Connection, head: Head) -> Head:
    _WRITE.run(connection, head)
    return head


def lock(connection: Connection, keys: AuditKeys, known: Head | None) -> Head:
    """The head, if it is genuine, continues `known`, and has its seal and both ends of its log."""
    if not (found := _LOCK.run(connection)):
        raise Damaged("its head is missing")
    stored = found[0]
    head, seal = Head._make(stored[:_HEAD_SIZE]), Seal._make(stored[_HEAD_SIZE:-2])
    last_hash, first_seq = stored[-2:]
    is_empty = head.seq == head.pruned_seq
    is_unchanged = head == known and (
        is_empty or (first_seq and last_hash == bytes.fromhex(head.hash))
    )
    if is_unchanged and _digest(seal) == head.seal_hash:
        return head

    # Another replica has written. Having waited for its lock, PostgreSQL gave us its head but not
    # yet its records, so they are read again.
    if not head.is_signed_by(keys.public_key):
        raise Damaged("its head has a bad signature")
    if known is not None and not continues(connection, head, known):
        raise Damaged(f"it no longer leads to record {known.seq}")
    newest = select(_audit.seq, _audit.hash).order_by(_audit.seq.desc()).limit(1)
    if connection.execute(newest).first() != (head.seq, bytes.fromhex(head.hash)):
        raise Damaged(f"it does not end at its head, record {head.seq}")
    if not first_seq and _hash_at(connection, head.pruned_seq + 1) is None:
        raise Damaged(f"its first record, {head.pruned_seq + 1}, is missing")
    if not has_its_seal(connection, head):
        raise Damaged("the seal's row is not the one that its head names")
    return head


def has_its_seal(connection: Connection, head: Head) -> bool:
    found = connection.execute(select(schema.seal))
    return [Seal._make(row).digest() for row in found] == [head.seal_hash]


def write_seal(connection: Connection, head: Head, seal: Seal, keys: AuditKeys) -> Head:
    seal.write(connection)
    return write(connection, head._replace(seal_hash=seal.digest()).signed(keys))


def continues(connection: Connection, head: Head, earlier: Head) -> bool:
    if head.generation < earlier.generation or head.seq < earlier.seq:
        return False
    if earlier.seq > head.pruned_seq:
        return _hash_at(connection, earlier.seq) == bytes.fromhex(earlier.hash)
    # Its record is gone, but only a holder of the signing key can prune.
    return head.generation == earlier.generation


def _hash_at(connection: Connection, seq: int) -> object:
    return connection.scalar(select(_audit.hash).where(_audit.seq == seq))

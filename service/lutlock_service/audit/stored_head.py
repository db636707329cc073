"""The head's row, which is also the store's write lock. It is believed only once checked."""

from functools import lru_cache

from sqlalchemy import (
    ColumnElement,
    Connection,
    ScalarSelect,
    bindparam,
    func,
    insert,
    literal,
    literal_column,
    select,
    true,
    update,
)

from lutlock_service.audit.chain import Head
from lutlock_service.errors import SetupError
from lutlock_service.seal import AuditKeys
from lutlock_service.store import schema
from lutlock_service.store.prepared import Prepared
from lutlock_service.unsealing import Seal

_audit, _head = schema.audit.c, schema.head.c


def _hash_at(seq: ColumnElement[int]) -> ScalarSelect[bytes]:
    return select(_audit.hash).where(_audit.seq == seq).scalar_subquery()


_LOCK = Prepared(
    select(
        schema.head,
        schema.seal,
        _hash_at(_head.seq),
        _hash_at(_head.pruned_seq + literal_column("1")),
    )
    .select_from(schema.head.outerjoin(schema.seal, true()))
    .with_for_update(of=schema.head)
)
_LANDMARKS = Prepared(
    select(
        select(func.max(_audit.seq)).scalar_subquery(),
        *(_hash_at(bindparam(name)) for name in ("last", "first", "known")),
    )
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
    last_hash, first_hash = stored[-2:]
    is_empty = head.seq == head.pruned_seq
    is_unchanged = head == known and (
        is_empty or (first_hash and last_hash == bytes.fromhex(head.hash))
    )
    is_its_seal = len(found) == 1 and _digest(seal) == head.seal_hash
    if is_unchanged and is_its_seal:
        return head

    # Another replica has written. Having waited for its lock, PostgreSQL gave us its head but not
    # yet its records, so they are read again.
    if not head.is_signed_by(keys.public_key):
        raise Damaged("its head has a bad signature")
    places = head.seq, head.pruned_seq + 1, (known or head).seq
    [(newest, last_hash, first_hash, known_hash)] = _LANDMARKS.run(connection, places)
    if known is not None and not _continues(head, known, known_hash):
        raise Damaged(f"it no longer leads to record {known.seq}")
    if (newest, last_hash) != (head.seq, bytes.fromhex(head.hash)):
        raise Damaged(f"it does not end at its head, record {head.seq}")
    if first_hash is None:
        raise Damaged(f"its first record, {head.pruned_seq + 1}, is missing")
    if not (is_its_seal or has_its_seal(connection, head)):
        raise Damaged("the seal's row is not the one that its head names")
    return head


def has_its_seal(connection: Connection, head: Head) -> bool:
    found = connection.execute(select(schema.seal))
    return [Seal._make(row).digest() for row in found] == [head.seal_hash]


def write_seal(connection: Connection, head: Head, seal: Seal, keys: AuditKeys) -> Head:
    seal.write(connection)
    return write(connection, head._replace(seal_hash=seal.digest()).signed(keys))


def continues(connection: Connection, head: Head, earlier: Head) -> bool:
    return _continues(head, earlier, connection.scalar(select(_hash_at(literal(earlier.seq)))))


def _continues(head: Head, earlier: Head, hash_there: object) -> bool:
    if head.generation < earlier.generation or head.seq < earlier.seq:
        return False
    if earlier.seq > head.pruned_seq:
        return hash_there == bytes.fromhex(earlier.hash)
    # Its record is gone, but only a holder of the signing key can prune.
    return head.generation == earlier.generation

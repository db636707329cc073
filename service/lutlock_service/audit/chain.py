"""The format of the log. Nothing here does I/O.

    hash[0] = 32 zero bytes
    hash[n] = SHA-256(hash[n - 1] ‖ record n as a compact JSON array)

The head signs the newest hash, and so every record. Only the newest head is kept: one for each
commit would hand a valid head to whoever cuts off the tail.
"""

import hashlib
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from pydantic_core import to_json

from lutlock_service import clock
from lutlock_service.canonical import are_plain
from lutlock_service.seal import AuditKeys

VERSION = 1
GENESIS = bytes(32)

_GREATEST_SKEW = timedelta(minutes=1)


class Record(NamedTuple):
    version: int
    seq: int
    time: str
    principal: str
    action: str
    key_id: str | None
    outcome: str
    backend: str | None
    request_id: str | None
    input: str | None
    detail: str | None
    changed: str | None
    """The id of the key, alias or token whose row was written with this record."""


def link(previous: bytes, record: tuple[object, ...]) -> bytes:
    # A named tuple, like an enum within it, would take three times as long to encode.
    return hashlib.sha256(previous + to_json(tuple(record))).digest()


def link_kept(previous: bytes, row: Sequence[Any]) -> bytes:
    """Takes a row of `audit`. Its hash is covered too, since the hash before it is gone."""
    return link(previous, (*row[:-2], row[-2].hex()))


def tag(digest: bytes, keys: AuditKeys) -> bytes:
    tagger = keys.tagger.copy()
    tagger.update(digest)
    return tagger.digest()


class Head(NamedTuple):
    """Binary values are hex. The epoch is signed too, so no one can hide a revocation."""

    version: int = VERSION
    seq: int = 0
    hash: str = GENESIS.hex()
    time: str = ""
    epoch: int = 0
    generation: int = 1
    """Each restore begins a new one."""
    pruned_seq: int = 0
    pruned_hash: str = GENESIS.hex()
    """The chain in the store goes on from this record. Up to it, the chain is in archives."""
    kept_hash: str = GENESIS.hex()
    """A chain of only the pruned records that changed a row, which the store keeps."""
    seal_hash: str = ""
    """Of the seal's row, which says what opens the store and its backups."""
    public_key: str = ""
    signature: str = ""

    def signed(self, keys: AuditKeys) -> Head:
        fields = (*self[:-2], keys.public_key)
        return Head(*fields, keys.signing.sign(_message(fields)).hex())

    def is_signed_by(self, public_key: str) -> bool:
        try:
            verifier = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
            verifier.verify(bytes.fromhex(self.signature), _message(self[:-1]))
        except InvalidSignature, TypeError, ValueError:
            return False
        return are_plain(self)


def time_after(head: Head) -> str:
    """The time of the next commit. Searches by time rely on its never going backwards.

    Replicas' clocks differ a little, so a head may be ahead of ours. One that is far ahead came
    from a wrong clock, which must not falsify every later record.
    """
    now = clock.now()
    if now < head.time:
        lead = datetime.fromisoformat(head.time) - datetime.fromisoformat(now)
        return head.time if lead < _GREATEST_SKEW else now
    return now


def _message(fields: tuple[object, ...]) -> bytes:
    return to_json(("lutlock audit head", *fields))

"""The format of the log. Nothing here does I/O.

    hash[0] = 32 zero bytes
    hash[n] = SHA-256(hash[n - 1] ‖ record n as a compact JSON array)

The head signs the newest hash, and so every record. Only the newest head is kept: one for each
commit would hand a valid head to whoever cuts off the tail.
"""

import hashlib
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from pydantic_core import to_json

from lutlock_service.seal import AuditKeys

VERSION = 1
GENESIS = bytes(32)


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
    """The id of the key or token whose row was written with this record."""


def link(previous: bytes, record: tuple[object, ...]) -> bytes:
    return hashlib.sha256(previous + to_json(record)).digest()


def tag(digest: bytes, keys: AuditKeys) -> bytes:
    return hashlib.blake2s(digest, key=keys.tagging, digest_size=16).digest()


class Head(NamedTuple):
    """Binary values are hex. The epoch is signed too, so no one can hide a revocation."""

    version: int
    seq: int
    hash: str
    time: str
    epoch: int
    public_key: str
    signature: str

    @classmethod
    def sign(cls, keys: AuditKeys, *, seq: int, digest: bytes, time: str, epoch: int) -> "Head":
        fields = (VERSION, seq, digest.hex(), time, epoch, keys.public_key)
        return cls(*fields, keys.signing.sign(_message(fields)).hex())

    def is_signed_by(self, public_key: str) -> bool:
        try:
            verifier = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
            verifier.verify(bytes.fromhex(self.signature), _message(self[:-1]))
        except (InvalidSignature, TypeError, ValueError):
            return False
        return True


def _message(fields: tuple[object, ...]) -> bytes:
    return to_json(("lutlock audit head", *fields))

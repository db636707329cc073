"""The key hierarchy.

    unseal key ── wraps ──> master key (in the store) ── HKDF ──> one key a purpose

The unseal key can therefore be changed without touching anything else. Workers are given the
`StoreKeys` only: they cannot sign or extend the audit log.
"""

import os
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2s

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from lutlock_driver.session import Credentials

KEY_SIZE = 32
_VERSION = b"\x01"
_NONCE_SIZE = 12


class Wrapper:
    """AES-256-GCM as `version ‖ nonce ‖ ciphertext ‖ tag`, bound to a context.

    Nonces are random, which SP 800-38D allows for 2³² secrets under one key.
    """

    def __init__(self, key: bytes) -> None:
        self._cipher = AESGCM(key)

    def wrap(self, secret: bytes, context: bytes) -> bytes:
        nonce = os.urandom(_NONCE_SIZE)
        return _VERSION + nonce + self._cipher.encrypt(nonce, secret, _VERSION + context)

    def unwrap(self, blob: bytes, context: bytes) -> bytes:
        """Raises `InvalidTag` for another key, context or version, and for any changed bit."""
        version, nonce, ciphertext = blob[:1], blob[1 : 1 + _NONCE_SIZE], blob[1 + _NONCE_SIZE :]
        return self._cipher.decrypt(nonce, ciphertext, version + context)


@dataclass(frozen=True, repr=False)
class StoreKeys:
    wrapping: bytes
    """Encrypts private keys."""
    rows: bytes
    """Authenticates the rows of keys, aliases, tokens and enrolments."""


@dataclass(frozen=True, repr=False)
class AuditKeys:
    signing: Ed25519PrivateKey
    """Signs the head of the log."""
    tagger: blake2s
    """Keyed. A copy tags each record, so that a rewritten chain shows where the rewriting began."""

    @cached_property
    def public_key(self) -> str:
        return self.signing.public_key().public_bytes_raw().hex()


@dataclass(frozen=True)
class MasterKey:
    _secret: bytes = field(repr=False, default_factory=lambda: os.urandom(KEY_SIZE))

    @classmethod
    def unwrap(cls, wrapped: bytes, unseal_key: bytes, context: bytes) -> MasterKey:
        return cls(Wrapper(unseal_key).unwrap(wrapped, context))

    def wrap(self, unseal_key: bytes, context: bytes) -> bytes:
        return Wrapper(unseal_key).wrap(self._secret, context)

    def store_keys(self) -> StoreKeys:
        return StoreKeys(wrapping=self._derive("key wrapping"), rows=self._derive("rows"))

    def audit_keys(self) -> AuditKeys:
        signing = Ed25519PrivateKey.from_private_bytes(self._derive("audit signing"))
        return AuditKeys(signing, blake2s(key=self._derive("audit tagging"), digest_size=16))

    def backup_key(self) -> X25519PrivateKey:
        """Backups are encrypted to its public half, so making one needs no secret."""
        return X25519PrivateKey.from_private_bytes(self._derive("backups"))

    def device_credentials(self) -> Credentials:
        """No device key opens without them. Being derived, they cannot be lost by themselves."""
        return Credentials(self._derive("device credentials"))

    def _derive(self, purpose: str) -> bytes:
        info = f"lutlock v1 {purpose}".encode()
        return HKDF(SHA256(), KEY_SIZE, salt=None, info=info).derive(self._secret)

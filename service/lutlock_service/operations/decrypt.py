"""Decrypts with a stored key.

Whatever is wrong with a ciphertext, the caller gets the same refusal and the log the same record.
"""

import hashlib
from dataclasses import dataclass
from enum import StrEnum, auto

from lutlock_service.access.actions import Action
from lutlock_service.backends import jobs
from lutlock_service.backends.fallback import Pin
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import curves
from lutlock_service.keys.key import Key
from lutlock_service.keys.points import PublicKey
from lutlock_service.operations.attempt import Attempt
from lutlock_service.schemes import eciespy, hpke


class Dialect(StrEnum):
    ECIESPY = auto()
    HPKE = auto()


@dataclass(kw_only=True, repr=False)
class Decrypt:
    key: str
    scheme: Dialect
    ciphertext: bytes
    suite: str | None = None
    info: bytes = b""
    pin: Pin | None = None
    action = Action.DECRYPT

    async def perform(self, attempt: Attempt) -> bytes:
        key = await attempt.use_key(self.key)
        attempt.detail = f"scheme={self.scheme}"
        decrypt = self._hpke if self.scheme is Dialect.HPKE else self._eciespy
        plaintext = await decrypt(attempt, key)
        if plaintext is None:
            raise Refusal(
                Code.DECRYPTION_FAILED,
                "The ciphertext does not decrypt. It was changed, or made for another key or with "
                "other parameters.",
            )
        # Only now is it known to be a ciphertext, and not a secret in the wrong field.
        attempt.input = hashlib.sha256(self.ciphertext).hexdigest()
        return plaintext

    async def _eciespy(self, attempt: Attempt, key: Key) -> bytes | None:
        curves.require_secp256k1(curves.BY_NAME[key.curve], "The scheme eciespy")
        if self.suite or self.info:
            raise Refusal(Code.INVALID_REQUEST, "suite and info are only for the scheme hpke.")
        shared = await self._agree(attempt, key, eciespy.sender(self.ciphertext))
        return shared and eciespy.decrypt(self.ciphertext, shared)

    async def _hpke(self, attempt: Attempt, key: Key) -> bytes | None:
        recipient = PublicKey(curves.BY_NAME[key.curve], bytes.fromhex(key.public_key))
        suite = hpke.read_suite(recipient.curve, self.suite)
        shared = await self._agree(attempt, key, hpke.sender(recipient.curve, self.ciphertext))
        return shared and hpke.decrypt(suite, recipient, shared, self.ciphertext, self.info)

    async def _agree(self, attempt: Attempt, key: Key, sender: bytes | None) -> bytes | None:
        """A malformed ciphertext goes to the backend too, which the record would otherwise show."""
        secret = key.reveal(attempt.wrapper)
        job = jobs.SharedPoint(secret, sender or secret.curve.generator)
        shared = await attempt.compute(job, self.pin)
        return shared if sender else None

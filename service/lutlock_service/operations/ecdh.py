"""Elliptic-curve Diffie-Hellman (SEC 1, section 3.3.1)."""

from dataclasses import dataclass
from typing import NamedTuple

from lutlock_driver.curves import Curve
from lutlock_driver.keys import HostKey
from lutlock_service.access.actions import Action
from lutlock_service.backends import jobs, software
from lutlock_service.backends.fallback import Pin
from lutlock_service.identifiers import new_id
from lutlock_service.keys import curves, points, reader
from lutlock_service.operations.attempt import Attempt
from lutlock_service.schemes.kdf import Kdf, KdfName


class _Agreement:
    peer_public_key: reader.Pasted
    kdf: Kdf | None

    def _peer(self, attempt: Attempt, curve: Curve) -> bytes:
        if self.kdf:
            self.kdf.check(curve)
            attempt.add_detail(f"kdf={self.kdf.name}")
        xonly = self.kdf is not None and self.kdf.name is KdfName.NIP44
        peer = reader.read_public_key(curve, self.peer_public_key, xonly=xonly).point
        attempt.input = points.fingerprint(peer)
        return peer

    def _secret(self, curve: Curve, shared: bytes) -> bytes:
        return self.kdf.derive(curve, shared) if self.kdf else shared[: curve.size]


@dataclass(repr=False)
class Ecdh(_Agreement):
    """With a stored key. The result is the shared secret."""

    key: str
    peer_public_key: reader.Pasted
    kdf: Kdf | None = None
    pin: Pin | None = None
    action = Action.ECDH

    async def perform(self, attempt: Attempt) -> bytes:
        key = await attempt.use_key(self.key)
        curve = curves.BY_NAME[key.curve]
        peer = self._peer(attempt, curve)
        job = jobs.SharedPoint(key.reveal(attempt.wrapper), peer)
        return self._secret(curve, await attempt.compute(job, self.pin))


class Exchange(NamedTuple):
    public_key: bytes
    shared_secret: bytes


@dataclass(repr=False)
class OneTimeEcdh(_Agreement):
    """With a key that is made for this exchange and never stored."""

    curve: str
    peer_public_key: reader.Pasted
    kdf: Kdf | None = None
    pin: Pin | None = None
    action = Action.ONE_TIME_ECDH

    async def perform(self, attempt: Attempt) -> Exchange:
        curve = curves.read_curve(self.curve)
        curves.check_strength(curve, allow_p192=attempt.allow_p192)
        peer = self._peer(attempt, curve)
        job = jobs.PublicKeyAndSharedPoint(HostKey(curve, software.random_scalar(curve)), peer)
        public_key, shared = await attempt.compute(job, self.pin)
        attempt.key_id = new_id()
        attempt.add_detail(f"fingerprint={points.fingerprint(public_key)}")
        return Exchange(public_key, self._secret(curve, shared))

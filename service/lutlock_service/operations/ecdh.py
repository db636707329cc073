"""Elliptic-curve Diffie-Hellman (SEC 1, section 3.3.1)."""

import hashlib
from dataclasses import dataclass, field
from typing import NamedTuple

from lutlock_driver.curves import Curve
from lutlock_service.access.policy import Action
from lutlock_service.backends import jobs, secp256k1
from lutlock_service.backends.fallback import Pin
from lutlock_service.identifiers import new_id
from lutlock_service.keys import formats
from lutlock_service.operations.attempt import Attempt


@dataclass(kw_only=True)
class Ecdh:
    """With a stored key. The result is the shared secret."""

    key: str
    peer_public_key: str = field(repr=False)
    pin: Pin | None = None
    action = Action.ECDH

    async def perform(self, attempt: Attempt) -> bytes:
        key = await attempt.use_key(self.key)
        curve = formats.read_curve(key.curve)
        peer = formats.read_public_key(curve, self.peer_public_key)
        attempt.input = _fingerprint(peer)
        job = jobs.SharedPoint(curve, key.reveal_scalar(attempt.wrapper), peer)
        return _x(curve, await attempt.compute(job, self.pin))


class Exchange(NamedTuple):
    public_key: bytes
    shared_secret: bytes


@dataclass(kw_only=True)
class OneTimeEcdh:
    """With a key that is made for this exchange and never stored."""

    curve: str
    peer_public_key: str = field(repr=False)
    pin: Pin | None = None
    action = Action.ONE_TIME_ECDH

    async def perform(self, attempt: Attempt) -> Exchange:
        curve = formats.read_curve(self.curve)
        peer = formats.read_public_key(curve, self.peer_public_key)
        attempt.input = _fingerprint(peer)
        job = jobs.PublicKeyAndSharedPoint(curve, secp256k1.random_scalar(), peer)
        public_key, shared_point = await attempt.compute(job, self.pin)
        attempt.key_id, attempt.detail = new_id(), f"fingerprint={_fingerprint(public_key)}"
        return Exchange(public_key, _x(curve, shared_point))


def _fingerprint(point: bytes) -> str:
    return hashlib.sha256(point).hexdigest()


def _x(curve: Curve, point: bytes) -> bytes:
    return point[1 : 1 + curve.size]

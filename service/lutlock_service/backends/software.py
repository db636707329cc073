"""The backend that is always there."""

from lutlock_driver.curves import Curve
from lutlock_service.backends import secp256k1


class Software:
    """Runs on the caller's thread: handing work this short to another would cost more than it."""

    async def public_key(self, curve: Curve, scalar: bytes) -> bytes:
        return secp256k1.public_key(scalar)

    async def ecdh(self, curve: Curve, scalar: bytes, peer: bytes) -> bytes:
        return secp256k1.ecdh(scalar, peer)

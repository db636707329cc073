"""Twins: one scalar that signs on both secp256k1 and P-256.

RFC 6979's nonce depends on the scalar, the digest and the order's width, but not on the curve. So
twins would sign a digest with one nonce, and those two signatures reveal the scalar. Importing a
bare scalar under the wrong curve, and then again, is enough to make a pair. The later twin is
therefore stored with `random_nonces`, under the write lock, where no two imports can race. A device
key has that bound into its blob beforehand, and is made again if the lock finds a newer twin.
"""

from lutlock_driver.curves import P256, SECP256K1, Curve
from lutlock_service.backends import secp256k1
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys.key import Key, Origin, Usage


def with_mark(key: Key, curve: Curve, scalar: bytes) -> Key:
    """Marks a key that could have a twin by its public key on secp256k1, which twins share.

    Every scalar of P-256 is one of secp256k1 too, since its order is the smaller.
    """
    known_outside = key.origin == Origin.IMPORTED or key.exportable
    if known_outside and curve in (SECP256K1, P256) and Usage.SIGN in key.usage.split():
        return key._replace(twin_mark=secp256k1.public_key(scalar).hex())
    return key


def kept_apart(key: Key, others: list[Key]) -> Key:
    """A new key, with random nonces if one of `others` is its twin and has none."""
    twins = (each for each in others if each.twin_mark == key.twin_mark and each.curve != key.curve)
    if key.random_nonces or all(twin.random_nonces for twin in twins):
        return key
    if key.device is not None:
        raise Refusal(Code.CHANGED_MEANWHILE, "Another request imported its twin. Try again.")
    return key._replace(random_nonces=True)

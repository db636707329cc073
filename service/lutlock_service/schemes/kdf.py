"""From a shared point to the secret that is released."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum

from cryptography.hazmat.primitives.hashes import SHA256, SHA384, SHA512, HashAlgorithm
from cryptography.hazmat.primitives.kdf.concatkdf import ConcatKDFHash
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.kdf.x963kdf import X963KDF

from lutlock_driver.curves import SECP256K1, UNCOMPRESSED, Curve
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import curves, points

DEFAULT_LENGTH = 32


class KdfName(StrEnum):
    HKDF_SHA256 = "hkdf-sha256"
    HKDF_SHA384 = "hkdf-sha384"
    HKDF_SHA512 = "hkdf-sha512"
    X963_SHA256 = "x963-sha256"
    CONCAT_SHA256 = "concat-sha256"
    LIBSECP256K1 = "libsecp256k1"
    NIP44 = "nip44"
    POINT = "point"


_HKDF: dict[KdfName, HashAlgorithm] = {
    KdfName.HKDF_SHA256: SHA256(),
    KdfName.HKDF_SHA384: SHA384(),
    KdfName.HKDF_SHA512: SHA512(),
}
_FIXED_LENGTH = {KdfName.LIBSECP256K1: 32, KdfName.NIP44: 32, KdfName.POINT: 65}
"""These take no parameters, and are for secp256k1."""


@dataclass(frozen=True, repr=False)
class Kdf:
    name: KdfName
    salt: bytes = b""
    info: bytes = b""
    length: int | None = None

    def check(self, curve: Curve) -> None:
        """A parameter that would be ignored is refused, since the caller relies on it."""
        if self.name is KdfName.POINT and curve != SECP256K1:
            raise Refusal(
                Code.UNSUPPORTED_CURVE,
                f"The kdf point is only for secp256k1: on {curve.name}, software cannot give y in "
                "constant time. Leave out kdf to get x.",
            )
        if self.salt and self.name not in _HKDF:
            raise self._invalid("takes no salt")
        if fixed := _FIXED_LENGTH.get(self.name):
            curves.require_secp256k1(curve, f"The kdf {self.name}")
            if self.info or self.length not in (None, fixed):
                raise self._invalid(f"takes no info, and its length is always {fixed}")
        longest = 255 * _HKDF.get(self.name, SHA256()).digest_size  # HKDF's own limit.
        if self.length is not None and not 1 <= self.length <= longest:
            raise self._invalid(f"takes a length of 1 to {longest} bytes")

    def derive(self, curve: Curve, shared: bytes) -> bytes:
        """`shared` is x, and then y if the curve is secp256k1."""
        x, y, length = shared[: curve.size], shared[curve.size :], self.length or DEFAULT_LENGTH
        match self.name:
            case KdfName.X963_SHA256:
                return X963KDF(SHA256(), length, self.info).derive(x)
            case KdfName.CONCAT_SHA256:
                return ConcatKDFHash(SHA256(), length, self.info).derive(x)
            case KdfName.LIBSECP256K1:
                return hashlib.sha256(points.compress(x, y)).digest()
            case KdfName.NIP44:
                return HKDF.extract(SHA256(), b"nip44-v2", x)
            case KdfName.POINT:
                return UNCOMPRESSED + shared
            case _:
                return HKDF(_HKDF[self.name], length, self.salt, self.info).derive(x)

    def _invalid(self, rule: str) -> Refusal:
        return Refusal(Code.INVALID_REQUEST, f"The kdf {self.name} {rule}.")

"""OpenSSL as the other party to an exchange, and as the judge of ours."""

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat


class Peer:
    def __init__(self, scalar=None, curve=None):
        self._curve = curve or ec.SECP256K1()
        self.key = (
            ec.derive_private_key(scalar, self._curve)
            if scalar
            else ec.generate_private_key(self._curve)
        )
        public = self.key.public_key()
        self.scalar = self.key.private_numbers().private_value
        self.private_key = self.scalar.to_bytes((self._curve.key_size + 7) // 8).hex()
        self.public_key = public.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint).hex()
        self.compressed = public.public_bytes(Encoding.X962, PublicFormat.CompressedPoint).hex()

    def secret_with(self, public_key):
        point = ec.EllipticCurvePublicKey.from_encoded_point(self._curve, bytes.fromhex(public_key))
        return self.key.exchange(ec.ECDH(), point).hex()

"""A key in the HSM, for code that expects one of cryptography's."""

from typing import TYPE_CHECKING, Any, NoReturn, Self

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import Prehashed
from cryptography.utils import Buffer

from lutlock.client.replies import PublicKey

if TYPE_CHECKING:
    from lutlock.client.clients import Client


class RemotePrivateKey(ec.EllipticCurvePrivateKey):
    """It goes by the key's id, so moving an alias cannot part it from its public half."""

    def __init__(self, client: "Client", der: PublicKey) -> None:
        public_key = serialization.load_der_public_key(bytes.fromhex(str(der.public_key)))
        assert isinstance(public_key, ec.EllipticCurvePublicKey)
        self.key_id = der.key_id
        self._client, self._public_key = client, public_key

    def public_key(self) -> ec.EllipticCurvePublicKey:
        return self._public_key

    @property
    def curve(self) -> ec.EllipticCurve:
        return self._public_key.curve

    @property
    def key_size(self) -> int:
        return self._public_key.key_size

    def exchange(self, algorithm: ec.ECDH, peer_public_key: ec.EllipticCurvePublicKey) -> bytes:
        if not isinstance(algorithm, ec.ECDH):
            raise UnsupportedAlgorithm("The only exchange is ECDH.")
        return self._client.ecdh(self.key_id, peer_public_key).shared_secret

    def sign(self, data: Buffer, signature_algorithm: ec.EllipticCurveSignatureAlgorithm) -> bytes:
        """Hashes here, so the data may be of any size and is not sent."""
        if not isinstance(signature_algorithm, ec.ECDSA):
            raise UnsupportedAlgorithm("The only signature is ECDSA.")
        algorithm = signature_algorithm.algorithm
        digest = (
            bytes(data) if isinstance(algorithm, Prehashed) else hashes.Hash.hash(algorithm, data)
        )
        if len(digest) != algorithm.digest_size:
            raise ValueError("The data must be as long as its hash algorithm's digest.")
        return self._client.sign(self.key_id, digest=digest).signature

    def private_numbers(self) -> NoReturn:
        raise TypeError("The private key stays in the HSM.")

    def private_bytes(self, *_: Any, **__: Any) -> NoReturn:
        self.private_numbers()

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[Any, Any]) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<Lutlock key {self.key_id} on {self.curve.name}>"

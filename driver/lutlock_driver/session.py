"""The host's half of the link's cryptography, with no I/O.

The handshake is the initiator's in Lightning's BOLT 8: Noise_XK_secp256k1_ChaChaPoly_SHA256. Its
keys then seal each frame under an explicit nonce, so a frame can be lost but not replayed. A reply
is sealed under its request's nonce, which ties the two together.
"""

import hashlib
from dataclasses import dataclass, field

from coincurve import PrivateKey
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from lutlock_driver.commands import NONCE_SIZE, SECRET_SIZE, TAG_SIZE
from lutlock_driver.errors import DeviceFailure

PROTOCOL = b"Noise_XK_secp256k1_ChaChaPoly_SHA256"
PROLOGUE = b"lightning"
HANDSHAKE_VERSION = b"\0"
POINT_SIZE = 33


@dataclass(frozen=True)
class Credentials:
    """What a host needs in order to use its device keys. Both parts come from one stored secret."""

    secret: bytes = field(repr=False)

    @property
    def identity(self) -> PrivateKey:
        """The device binds the wrapping key to the host that proves this key in the handshake."""
        return PrivateKey(self._derive(b"lutlock host identity 1"))

    @property
    def unlock_secret(self) -> bytes:
        return self._derive(b"lutlock unlock secret 1")

    def _derive(self, purpose: bytes) -> bytes:
        return HKDF(SHA256(), SECRET_SIZE, salt=None, info=purpose).derive(self.secret)


class Session:
    def __init__(self, sending_key: bytes, receiving_key: bytes) -> None:
        self._sending, self._receiving = map(ChaCha20Poly1305, (sending_key, receiving_key))
        self._count = 0

    def seal(self, message: bytes) -> bytes:
        """Requests must be sent in the order in which they were sealed."""
        self._count += 1
        sealed = self._sending.encrypt(_nonce(self._count), message, None)
        return self._count.to_bytes(NONCE_SIZE, "little") + sealed[-TAG_SIZE:] + sealed[:-TAG_SIZE]

    def open(self, request: bytes, reply: bytes) -> bytes:
        nonce, body = request[:NONCE_SIZE], reply[NONCE_SIZE:]
        try:
            if not reply.startswith(nonce):
                raise InvalidTag
            count = int.from_bytes(nonce, "little")
            return self._receiving.decrypt(_nonce(count), body[TAG_SIZE:] + body[:TAG_SIZE], None)
        except InvalidTag:
            raise DeviceFailure("a reply was not the device's own answer to its request") from None


class Handshake:
    """Send `act_one`, and give the reply to `finish`. Raises `DeviceFailure` for an impostor."""

    def __init__(self, host: PrivateKey, device: bytes, ephemeral: PrivateKey) -> None:
        self._host, self._ephemeral = host, ephemeral
        self._hash = self._chaining_key = hashlib.sha256(PROTOCOL).digest()
        ours = ephemeral.public_key.format()
        for data in (PROLOGUE, device, ours):
            self._mix_hash(data)
        self._mix_key(ephemeral, device)
        self.act_one = HANDSHAKE_VERSION + ours + self._encrypt(b"")

    def finish(self, act_two: bytes) -> tuple[bytes, Session]:
        """Act three, and the session that starts once the device has accepted it."""
        version, theirs, tag = act_two[:1], act_two[1 : 1 + POINT_SIZE], act_two[1 + POINT_SIZE :]
        self._mix_hash(theirs)
        self._mix_key(self._ephemeral, theirs)
        try:
            if version != HANDSHAKE_VERSION or self._cipher.decrypt(_nonce(0), tag, self._hash):
                raise InvalidTag
        except InvalidTag:
            raise DeviceFailure("the device did not prove its identity") from None
        self._mix_hash(tag)
        identity = self._encrypt(self._host.public_key.format(), count=1)
        self._mix_key(self._host, theirs)
        act_three = HANDSHAKE_VERSION + identity + self._encrypt(b"")
        return act_three, Session(*self._hkdf(b""))

    def _mix_hash(self, data: bytes) -> None:
        self._hash = hashlib.sha256(self._hash + data).digest()

    def _mix_key(self, ours: PrivateKey, theirs: bytes) -> None:
        try:
            shared = ours.ecdh(theirs)  # SHA-256 of the compressed point, as BOLT 8 wants.
        except ValueError:
            raise DeviceFailure("the device offered a key that is not on the curve") from None
        self._chaining_key, key = self._hkdf(shared)
        self._cipher = ChaCha20Poly1305(key)

    def _encrypt(self, plaintext: bytes, count: int = 0) -> bytes:
        sealed = self._cipher.encrypt(_nonce(count), plaintext, self._hash)
        self._mix_hash(sealed)
        return sealed

    def _hkdf(self, material: bytes) -> tuple[bytes, bytes]:
        keys = HKDF(SHA256(), 64, salt=self._chaining_key, info=None).derive(material)
        return keys[:32], keys[32:]


def _nonce(count: int) -> bytes:
    return bytes(4) + count.to_bytes(NONCE_SIZE, "little")

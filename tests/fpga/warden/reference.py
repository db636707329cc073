"""What the docs say of a device's secrets, done with the host's libraries."""

import hmac

from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from lutlock_driver.session import Credentials

ROOT = bytes.fromhex("5a") * 3 + bytes(range(100, 129))
CREDENTIALS = Credentials(bytes(range(32)))


def wrapping_key_and_check_value(root=ROOT, credentials=CREDENTIALS):
    host = credentials.identity.public_key.format() + credentials.unlock_secret
    both = HKDF(SHA256(), 64, salt=root, info=None).derive(b"lutlock wrapping 1" + host)
    return both[:32], both[32:]


WRAPPING_KEY, CHECK_VALUE = wrapping_key_and_check_value()


def wrap(header, scalar, nonce=bytes(12)):
    sealed = ChaCha20Poly1305(WRAPPING_KEY).encrypt(nonce, scalar, header)
    return header + nonce + sealed[-16:] + sealed[:-16]


def unwrap(blob):
    header, nonce, tag, text = blob[:4], blob[4:16], blob[16:32], blob[32:]
    return ChaCha20Poly1305(WRAPPING_KEY).decrypt(nonce, text + tag, header)


def reseeded_output(key, value, seed):
    """The first 32 bytes of SP 800-90A's HMAC_DRBG after a reseed."""
    for separator in (b"\0", b"\1"):
        key = hmac.digest(key, value + separator + seed, "sha256")
        value = hmac.digest(key, value, "sha256")
    return hmac.digest(key, value, "sha256")

"""eciespy's default format: `sender's point (65) ‖ nonce (16) ‖ tag (16) ‖ AES-256-GCM`.

The key is HKDF-SHA-256 of the sender's point and the shared point, both uncompressed.
"""

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from lutlock_driver.curves import UNCOMPRESSED
from lutlock_service.backends import secp256k1

_NONCE, _TAG, _BODY = 65, 81, 97


def sender(ciphertext: bytes) -> bytes | None:
    """The sender's one-time public key, if the ciphertext is well formed."""
    if len(ciphertext) < _BODY or not ciphertext.startswith(UNCOMPRESSED):
        return None
    return secp256k1.uncompressed(ciphertext[:_NONCE])


def decrypt(ciphertext: bytes, shared: bytes) -> bytes | None:
    """For a ciphertext that has a `sender`. `shared` is `x ‖ y`."""
    key = HKDF(SHA256(), 32, None, None).derive(ciphertext[:_NONCE] + UNCOMPRESSED + shared)
    nonce, tag, body = ciphertext[_NONCE:_TAG], ciphertext[_TAG:_BODY], ciphertext[_BODY:]
    try:
        return AESGCM(key).decrypt(nonce, body + tag, None)
    except InvalidTag:
        return None

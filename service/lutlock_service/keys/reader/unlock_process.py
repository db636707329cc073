"""Runs a passphrase's KDF. Reads `[job, passphrase, *arguments]` as JSON, and writes bytes."""

import hashlib
import json
import sys
from collections.abc import Callable

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

UNKNOWN_CURVE = 3
"""An exit status."""


def _pem(passphrase: bytes, pem: str) -> bytes:
    """Plain PKCS#8, or nothing for a wrong passphrase."""
    try:
        key = serialization.load_pem_private_key(pem.encode(), passphrase)
    except UnsupportedAlgorithm:
        sys.exit(UNKNOWN_CURVE)
    except ValueError as error:
        # Only the message tells an unknown cipher from a wrong passphrase.
        sys.exit("unknown" in str(error).lower())
    return key.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())


def _pbkdf2(passphrase: bytes, salt: str, iterations: int) -> bytes:
    return hashlib.pbkdf2_hmac("sha256", passphrase, bytes.fromhex(salt), iterations)


def _scrypt(passphrase: bytes, salt: str, n: int, r: int, p: int) -> bytes:
    """OpenSSL refuses N = 2^18 with r = 1, which many keystores have."""
    from Crypto.Protocol.KDF import scrypt

    return scrypt(passphrase, bytes.fromhex(salt), 32, n, r, p)  # type: ignore[arg-type, return-value]


if __name__ == "__main__":
    job, passphrase, *arguments = json.load(sys.stdin.buffer)
    jobs: dict[str, Callable[..., bytes]] = {"pem": _pem, "pbkdf2": _pbkdf2, "scrypt": _scrypt}
    sys.stdout.buffer.write(jobs[job](passphrase.encode(), *arguments))

"""The device's root secret, as the contents of the one block RAM that holds it."""

import hashlib

from coincurve import PublicKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

FILE = "root.hex"
ROOT_SIZE = 32
WORDS = 512
"""Of 16 bits: the least that ecpbram can find and replace in a routed design."""

MARKER = b"lutlock root 1\0\0"
"""Gives the layout's version: the secret and its SHA-256 follow. Without it, there is no secret."""
IDENTITY_LABEL = b"lutlock identity 1"


def contents(root: bytes | None) -> str:
    """The text that $readmemh takes."""
    if root is None:
        return placeholder(FILE)
    if len(root) != ROOT_SIZE:
        raise ValueError(f"a root secret is {ROOT_SIZE} bytes, not {len(root)}")
    return as_words(MARKER + root + hashlib.sha256(root).digest())


def identity(root: bytes) -> bytes:
    """The public key that a device with this root secret proves, compressed."""
    scalar = HKDF(SHA256(), ROOT_SIZE, salt=root, info=None).derive(IDENTITY_LABEL)
    return PublicKey.from_secret(scalar).format()


def placeholder(name: str) -> str:
    """A public pattern that nothing else in a bitstream has, by which ecpbram finds a memory."""
    return as_words(hashlib.shake_128(name.encode()).digest(2 * WORDS))


def as_words(data: bytes) -> str:
    return data.ljust(2 * WORDS, b"\0").hex("\n", 2) + "\n"

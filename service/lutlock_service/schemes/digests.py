"""The hashes that a signature may be made over."""

from enum import StrEnum

from cryptography.hazmat.primitives import hashes


class Hash(StrEnum):
    SHA224 = "sha224"
    SHA256 = "sha256"
    SHA384 = "sha384"
    SHA512 = "sha512"
    SHA512_224 = "sha512-224"
    SHA512_256 = "sha512-256"
    KECCAK256 = "keccak256"

    @property
    def sha2(self) -> hashes.HashAlgorithm:
        """Itself, or for Keccak-256 the SHA-2 hash of its size. RFC 6979's HMAC uses this one."""
        return _SHA2[self]

    def of(self, message: bytes) -> bytes:
        if self is Hash.KECCAK256:
            return keccak256(message)
        return hashes.Hash.hash(self.sha2, message)


_SHA2: dict[Hash, hashes.HashAlgorithm] = {
    Hash.SHA224: hashes.SHA224(),
    Hash.SHA256: hashes.SHA256(),
    Hash.SHA384: hashes.SHA384(),
    Hash.SHA512: hashes.SHA512(),
    Hash.SHA512_224: hashes.SHA512_224(),
    Hash.SHA512_256: hashes.SHA512_256(),
    Hash.KECCAK256: hashes.SHA256(),
}

BY_SIZE = {28: Hash.SHA224, 32: Hash.SHA256, 48: Hash.SHA384, 64: Hash.SHA512}


def keccak256(message: bytes) -> bytes:
    """Ethereum's hash, whose padding differs from SHA3-256's."""
    from Crypto.Hash import keccak  # Late: it brings a parser of C, and few callers need it.

    return keccak.new(digest_bits=256, data=message).digest()

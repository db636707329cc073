"""ECDSA (FIPS 186-5, with the nonces of RFC 6979) and Schnorr signatures (BIP-340, BIP-341)."""

import os
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric import utils

from lutlock_driver.commands import MAX_SCHNORR_MESSAGE
from lutlock_driver.curves import SECP256K1, Curve
from lutlock_driver.device import Device
from lutlock_driver.keys import HostKey, Usage
from lutlock_service.backends import openssl, secp256k1
from lutlock_service.backends.jobs import Job
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import curves
from lutlock_service.keys.key import HeldKey
from lutlock_service.keys.points import PublicKey
from lutlock_service.schemes.digests import BY_SIZE, Hash


class Scheme(StrEnum):
    ECDSA = auto()
    SCHNORR = auto()


class SignatureFormat(StrEnum):
    DER = auto()
    RAW = auto()
    """`r ‖ s`, each as wide as the curve."""


class Signature(NamedTuple):
    encoded: bytes
    recovery_id: int | None = None


@dataclass(repr=False)
class Ecdsa:
    digest: bytes
    hash: Hash
    format: SignatureFormat | None

    def for_the_record(self) -> tuple[str, str]:
        return self.digest.hex(), "scheme=ecdsa"

    def job(self, key: HostKey | HeldKey, *, on_device: bool) -> Job[Signature]:
        return _EcdsaSigning(key, self)

    def objection(self, key: PublicKey, signature: bytes) -> str | None:
        """Why the signature is not valid, or None if it is. A high S is valid, as in FIPS 186-5."""
        curve, point = key
        if (numbers := self._decode(curve, signature)) is None:
            forms = {"der": "strict DER", "raw": f"{2 * curve.size} raw bytes"}
            expected = forms[self.format] if self.format else " or ".join(forms.values())
            return f"The signature is not {expected}."
        if not all(0 < number < curve.n for number in numbers):
            return f"r or s is out of range for {curve.name}."
        der = utils.encode_dss_signature(*numbers)
        if curve == SECP256K1:
            valid = secp256k1.verify_ecdsa(point, self.leftmost_256_bits(), der)
        else:
            valid = openssl.verify_ecdsa(curve, point, self.digest, self.hash.sha2, der)
        return None if valid else _mismatch(curve)

    def _decode(self, curve: Curve, signature: bytes) -> tuple[int, int] | None:
        if self.format is not SignatureFormat.RAW:
            try:
                return utils.decode_dss_signature(signature)
            except ValueError:
                pass
        is_raw = self.format is not SignatureFormat.DER and len(signature) == 2 * curve.size
        return _split(signature) if is_raw else None

    def leftmost_256_bits(self) -> bytes:
        """FIPS 186-5, section 6.4.1, step 2. OpenSSL does the same for its curves."""
        return self.digest[:32].rjust(32, b"\0")


@dataclass(repr=False)
class Schnorr:
    message: bytes
    taproot: bytes | None
    """The Merkle root that the key is tweaked by; empty for an output with no scripts."""

    def for_the_record(self) -> tuple[str, str]:
        detail = "scheme=schnorr"
        if self.taproot is not None:
            detail += f" taproot={self.taproot.hex() or 'true'}"
        if len(self.message) == 32:
            return self.message.hex(), detail
        return Hash.SHA256.of(self.message).hex(), f"{detail} message_bytes={len(self.message)}"

    def job(self, key: HostKey | HeldKey, *, on_device: bool) -> Job[Signature]:
        curves.require_secp256k1(key.curve, "Schnorr")
        job = _SchnorrSigning(key, self)
        if (on_device or isinstance(key, HeldKey)) and not job.is_alike_on_device:
            raise _invalid(
                f"A device signs a Schnorr message of at most {MAX_SCHNORR_MESSAGE} bytes, and "
                f"this has {len(self.message)}. Give a hash, or send its digest."
            )
        return job

    def objection(self, key: PublicKey, signature: bytes) -> str | None:
        curve, point = key
        curves.require_secp256k1(curve, "Schnorr")
        if len(signature) != 64:
            return "The signature is not 64 bytes."
        if self.taproot is not None:
            point = secp256k1.taproot_output_key(point, self.taproot)
        valid = secp256k1.verify_schnorr(point, self.message, signature)
        return None if valid else _mismatch(curve)


@dataclass(repr=False)
class _EcdsaSigning(Job[Signature]):
    terms: Ecdsa

    @property
    def is_alike_on_device(self) -> bool:
        """A device derives its nonces by HMAC-SHA-256 whatever the hash, as libsecp256k1 does."""
        return self.key.curve == SECP256K1 or self.terms.hash.sha2.name == Hash.SHA256

    def in_software(self, key: HostKey) -> Signature:
        terms, random = self.terms, Usage.RANDOM_NONCES in key.usage
        if key.curve == SECP256K1:
            digest = terms.leftmost_256_bits()
            return self._encode(*secp256k1.sign_ecdsa(key.scalar, digest, random_nonce=random))
        der = openssl.sign_ecdsa(
            key.curve, key.scalar, terms.digest, terms.hash.sha2, random_nonce=random
        )
        if terms.format is not SignatureFormat.RAW:
            return Signature(der)
        r, s = utils.decode_dss_signature(der)
        return Signature(r.to_bytes(key.curve.size) + s.to_bytes(key.curve.size))

    async def on_device(self, device: Device) -> Signature:
        return self._encode(*await device.sign_ecdsa(self.key, self.terms.digest))

    def _encode(self, raw: bytes, recovery_id: int | None) -> Signature:
        if self.terms.format is SignatureFormat.RAW:
            return Signature(raw, recovery_id)
        return Signature(utils.encode_dss_signature(*_split(raw)), recovery_id)


@dataclass(repr=False)
class _SchnorrSigning(Job[Signature]):
    terms: Schnorr

    @property
    def is_alike_on_device(self) -> bool:
        return len(self.terms.message) <= MAX_SCHNORR_MESSAGE

    def in_software(self, key: HostKey) -> Signature:
        message, taproot = self.terms.message, self.terms.taproot
        return Signature(secp256k1.sign_schnorr(key.scalar, message, os.urandom(32), taproot))

    async def on_device(self, device: Device) -> Signature:
        message, taproot = self.terms.message, self.terms.taproot
        return Signature(await device.sign_schnorr(self.key, message, taproot))


@dataclass(kw_only=True, repr=False)
class Terms:
    """What is signed and how, as a caller puts it. Signing and verifying share these."""

    scheme: Scheme
    digest: bytes | None
    message: bytes | None
    hash: Hash | None
    format: SignatureFormat | None
    taproot: bytes | None

    def settle(self) -> Ecdsa | Schnorr:
        signed = self._signed_bytes()
        if self.scheme is Scheme.SCHNORR:
            if self.format is SignatureFormat.DER:
                raise _invalid("A Schnorr signature has no DER form. Leave out format.")
            if self.digest is not None and len(signed) != 32:
                raise _invalid(
                    f"digest is {len(signed)} bytes, not 32. To sign other lengths with Schnorr, "
                    "send message without hash."
                )
            return Schnorr(signed, self.taproot)
        if self.taproot is not None:
            raise _invalid("taproot needs the scheme schnorr.")
        if self.message is not None and self.hash is None:
            raise _invalid(f"message needs a hash: one of {', '.join(Hash)}.")
        if len(signed) not in BY_SIZE:
            raise _invalid(
                f"digest is {len(signed)} bytes, not 28, 32, 48 or 64. Send data that is not yet "
                "hashed as message, with a hash."
            )
        return Ecdsa(signed, self.hash or BY_SIZE[len(signed)], self.format)

    def _signed_bytes(self) -> bytes:
        if self.digest is None and self.message is not None:
            return self.hash.of(self.message) if self.hash else self.message
        if self.digest is None or self.message is not None:
            raise _invalid("Send either digest, or message and hash.")
        if self.hash and len(self.digest) != (size := self.hash.sha2.digest_size):
            raise _invalid(f"digest is {len(self.digest)} bytes, but {self.hash} gives {size}.")
        return self.digest


def _split(raw: bytes) -> tuple[int, int]:
    middle = len(raw) // 2
    return int.from_bytes(raw[:middle]), int.from_bytes(raw[middle:])


def _mismatch(curve: Curve) -> str:
    return f"The signature was not made over this input by this {curve.name} key."


def _invalid(detail: str) -> Refusal:
    return Refusal(Code.INVALID_REQUEST, detail)

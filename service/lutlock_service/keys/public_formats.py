"""Writes a key's public half in the forms that other software reads."""

from enum import StrEnum, auto

from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from lutlock_driver.openssl import load_point
from lutlock_service.access import policy
from lutlock_service.backends import secp256k1
from lutlock_service.encoding import base64url
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import curves, points
from lutlock_service.keys.key import Key, Usage
from lutlock_service.schemes.digests import keccak256


class KeyFormat(StrEnum):
    PEM = auto()
    DER = auto()
    JWK = auto()
    SEC1 = auto()
    COMPRESSED = auto()
    XONLY = auto()
    ETHEREUM = auto()


def write(key: Key, form: KeyFormat, taproot: bytes | None) -> str | dict[str, str]:
    """With `taproot`, a Merkle root or empty, writes the output key of BIP-341 instead."""
    curve, point = curves.BY_NAME[key.curve], bytes.fromhex(key.public_key)
    if taproot is not None:
        if form is KeyFormat.ETHEREUM:
            raise Refusal(Code.INVALID_REQUEST, "taproot does not go with an Ethereum address.")
        _check_can_spend(key, "taproot")
        point = secp256k1.taproot_output_key(point, taproot)
    x, y = points.coordinates(point)
    match form:
        case KeyFormat.PEM | KeyFormat.DER:
            encoding = Encoding.PEM if form is KeyFormat.PEM else Encoding.DER
            spki = load_point(curve, point).public_bytes(
                encoding, PublicFormat.SubjectPublicKeyInfo
            )
            return spki.decode() if form is KeyFormat.PEM else spki.hex()
        case KeyFormat.JWK:
            return {"kty": "EC", "crv": curve.name, "x": base64url(x), "y": base64url(y)}
        case KeyFormat.SEC1:
            return point.hex()
        case KeyFormat.COMPRESSED:
            return points.compress(x, y).hex()
        case KeyFormat.XONLY:
            curves.require_secp256k1(curve, "An x-only key")
            return x.hex()
        case KeyFormat.ETHEREUM:
            _check_can_spend(key, "An Ethereum address")
            return _with_checksum(keccak256(x + y)[-20:].hex())


def _check_can_spend(key: Key, feature: str) -> None:
    curves.require_secp256k1(curves.BY_NAME[key.curve], feature)
    policy.check_usage(key, Usage.SIGN, "Funds sent to its address could never be spent. ")


def _with_checksum(address: str) -> str:
    """EIP-55."""
    nibbles = keccak256(address.encode()).hex()
    return "0x" + "".join(
        digit.upper() if nibble >= "8" else digit
        for digit, nibble in zip(address, nibbles, strict=False)
    )

"""libsecp256k1, in constant time wherever a scalar is secret. Points are uncompressed SEC 1.

coincurve's public API will not do: `PrivateKey.ecdh` returns a hash of the point, and
`PublicKey.multiply` is not constant time. This is the only module that reaches beneath it.
"""

import hashlib
import os
from functools import lru_cache
from typing import Any

from coincurve._libsecp256k1 import ffi, lib  # type: ignore[import-not-found]
from coincurve.context import GLOBAL_CONTEXT

_CONTEXT = GLOBAL_CONTEXT.ctx
_FIELD_SIZE = 32
_POINT_SIZE = 1 + 2 * _FIELD_SIZE
_TAP_TWEAK = 2 * hashlib.sha256(b"TapTweak").digest()
_EXTRAPARAMS_MAGIC = bytes.fromhex("da6fb38c")

os.register_at_fork(after_in_child=GLOBAL_CONTEXT.reseed)  # Each worker has its own blinding.


def _is_scalar(scalar: bytes) -> bool:
    return len(scalar) == _FIELD_SIZE and lib.secp256k1_ec_seckey_verify(_CONTEXT, scalar) == 1


def random_scalar() -> bytes:
    while not _is_scalar(scalar := os.urandom(_FIELD_SIZE)):
        pass
    return scalar


def uncompressed(encoded: bytes) -> bytes | None:
    """The same point uncompressed, or None if it is not on the curve."""
    point = _parse(encoded)
    if point is None:
        return None
    return encoded if encoded[0] == 4 else _serialise(point)


def public_key(scalar: bytes) -> bytes:
    point = ffi.new("secp256k1_pubkey *")
    if len(scalar) != _FIELD_SIZE or not lib.secp256k1_ec_pubkey_create(_CONTEXT, point, scalar):
        raise ValueError("The scalar is out of range")
    return _serialise(point)


def ecdh(scalar: bytes, peer: bytes) -> bytes:
    """The shared point, as `x ‖ y`."""
    point = _parse(peer)
    if point is None:
        raise ValueError("The point is not on the curve")
    shared = ffi.new("unsigned char[64]")
    # On failure the library still writes a point, so the result must not be ignored.
    if len(scalar) != _FIELD_SIZE or not lib.secp256k1_ecdh(
        _CONTEXT, shared, point, scalar, _copy_point, ffi.NULL
    ):
        raise ValueError("The scalar is out of range")
    return bytes(ffi.buffer(shared))


def sign_ecdsa(scalar: bytes, digest: bytes, *, random_nonce: bool) -> tuple[bytes, int]:
    """`r ‖ s` with a low s, and the recovery id.

    The nonce is RFC 6979's, by HMAC-SHA-256; a random one takes its section 3.6's additional data.
    """
    additional = ffi.from_buffer(os.urandom(_FIELD_SIZE)) if random_nonce else ffi.NULL
    signature = ffi.new("secp256k1_ecdsa_recoverable_signature *")
    _require(len(scalar) == len(digest) == _FIELD_SIZE)
    _require(
        lib.secp256k1_ecdsa_sign_recoverable(
            _CONTEXT, signature, digest, scalar, ffi.NULL, additional
        )
    )
    raw, recovery_id = ffi.new("unsigned char[64]"), ffi.new("int *")
    lib.secp256k1_ecdsa_recoverable_signature_serialize_compact(
        _CONTEXT, raw, recovery_id, signature
    )
    return bytes(ffi.buffer(raw)), recovery_id[0]


def verify_ecdsa(point: bytes, digest: bytes, der: bytes) -> bool:
    """Takes a high s too, which the library alone would not."""
    signature = ffi.new("secp256k1_ecdsa_signature *")
    _require(len(digest) == _FIELD_SIZE)
    _require(lib.secp256k1_ecdsa_signature_parse_der(_CONTEXT, signature, der, len(der)))
    lib.secp256k1_ecdsa_signature_normalize(_CONTEXT, signature, signature)
    return bool(lib.secp256k1_ecdsa_verify(_CONTEXT, signature, digest, _parse(point)))


def sign_schnorr(scalar: bytes, message: bytes, auxiliary: bytes, taproot: bytes | None) -> bytes:
    """BIP-340. With `taproot`, a Merkle root or empty, the key is first tweaked as in BIP-341."""
    keypair = ffi.new("secp256k1_keypair *")
    _require(len(scalar) == len(auxiliary) == _FIELD_SIZE)
    _require(lib.secp256k1_keypair_create(_CONTEXT, keypair, scalar))
    if taproot is not None:
        internal = ffi.new("secp256k1_pubkey *")
        lib.secp256k1_keypair_pub(_CONTEXT, internal, keypair)
        tweak = _tap_tweak(_serialise(internal), taproot)
        _require(lib.secp256k1_keypair_xonly_tweak_add(_CONTEXT, keypair, tweak))
    randomness = ffi.from_buffer(auxiliary)
    options = ffi.new(
        "secp256k1_schnorrsig_extraparams *", {"magic": _EXTRAPARAMS_MAGIC, "ndata": randomness}
    )
    signature = ffi.new("unsigned char[64]")
    _require(
        lib.secp256k1_schnorrsig_sign_custom(
            _CONTEXT, signature, message, len(message), keypair, options
        )
    )
    return bytes(ffi.buffer(signature))


def verify_schnorr(point: bytes, message: bytes, signature: bytes) -> bool:
    _require(len(signature) == 2 * _FIELD_SIZE)
    key = _xonly(point)
    return bool(lib.secp256k1_schnorrsig_verify(_CONTEXT, signature, message, len(message), key))


def taproot_output_key(point: bytes, merkle_root: bytes) -> bytes:
    output, tweak = ffi.new("secp256k1_pubkey *"), _tap_tweak(point, merkle_root)
    _require(lib.secp256k1_xonly_pubkey_tweak_add(_CONTEXT, output, _xonly(point), tweak))
    return _serialise(output)


def _tap_tweak(point: bytes, merkle_root: bytes) -> bytes:
    return hashlib.sha256(_TAP_TWEAK + point[1 : 1 + _FIELD_SIZE] + merkle_root).digest()


def _xonly(point: bytes) -> Any:
    key = ffi.new("secp256k1_xonly_pubkey *")
    _require(lib.secp256k1_xonly_pubkey_from_pubkey(_CONTEXT, key, ffi.NULL, _parse(point)))
    return key


def _require(success: int) -> None:
    if not success:
        raise ValueError("An operand has the wrong size or is out of range")


def _write_point(output: Any, x: Any, y: Any, _data: Any) -> int:
    """Stands where `secp256k1_ecdh` expects a hash function."""
    ffi.memmove(output, x, _FIELD_SIZE)
    ffi.memmove(output + _FIELD_SIZE, y, _FIELD_SIZE)
    return 1


_copy_point = ffi.callback("secp256k1_ecdh_hash_function", _write_point)


@lru_cache(maxsize=8)
def _parse(encoded: bytes) -> Any:
    """A peer's point is parsed to check it, and again at once to use it."""
    point = ffi.new("secp256k1_pubkey *")
    return point if lib.secp256k1_ec_pubkey_parse(_CONTEXT, point, encoded, len(encoded)) else None


def _serialise(point: Any) -> bytes:
    output, size = ffi.new("unsigned char[]", _POINT_SIZE), ffi.new("size_t *", _POINT_SIZE)
    lib.secp256k1_ec_pubkey_serialize(_CONTEXT, output, size, point, lib.SECP256K1_EC_UNCOMPRESSED)
    return bytes(ffi.buffer(output))

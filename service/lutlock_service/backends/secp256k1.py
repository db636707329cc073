"""libsecp256k1, in constant time wherever a scalar is secret. Points are uncompressed SEC 1.

coincurve's public API will not do: `PrivateKey.ecdh` returns a hash of the point, and
`PublicKey.multiply` is not constant time. This is the only module that reaches beneath it.
"""

import os
from typing import Any

from coincurve._libsecp256k1 import ffi, lib  # type: ignore[import-not-found]
from coincurve.context import GLOBAL_CONTEXT

_CONTEXT = GLOBAL_CONTEXT.ctx
_FIELD_SIZE = 32
_POINT_SIZE = 1 + 2 * _FIELD_SIZE


def is_scalar(scalar: bytes) -> bool:
    return len(scalar) == _FIELD_SIZE and lib.secp256k1_ec_seckey_verify(_CONTEXT, scalar) == 1


def random_scalar() -> bytes:
    while not is_scalar(scalar := os.urandom(_FIELD_SIZE)):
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
    point = _parse(peer)
    if point is None:
        raise ValueError("The point is not on the curve")
    shared = ffi.new("unsigned char[]", _POINT_SIZE)
    # On failure the library still writes a point, so the result must not be ignored.
    if len(scalar) != _FIELD_SIZE or not lib.secp256k1_ecdh(
        _CONTEXT, shared, point, scalar, _copy_point, ffi.NULL
    ):
        raise ValueError("The scalar is out of range")
    return bytes(ffi.buffer(shared))


def _write_point(output: Any, x: Any, y: Any, _data: Any) -> int:
    """Stands where `secp256k1_ecdh` expects a hash function."""
    output[0] = 4
    ffi.memmove(output + 1, x, _FIELD_SIZE)
    ffi.memmove(output + 1 + _FIELD_SIZE, y, _FIELD_SIZE)
    return 1


_copy_point = ffi.callback("secp256k1_ecdh_hash_function", _write_point)


def _parse(encoded: bytes) -> Any:
    point = ffi.new("secp256k1_pubkey *")
    return point if lib.secp256k1_ec_pubkey_parse(_CONTEXT, point, encoded, len(encoded)) else None


def _serialise(point: Any) -> bytes:
    output, size = ffi.new("unsigned char[]", _POINT_SIZE), ffi.new("size_t *", _POINT_SIZE)
    lib.secp256k1_ec_pubkey_serialize(_CONTEXT, output, size, point, lib.SECP256K1_EC_UNCOMPRESSED)
    return bytes(ffi.buffer(output))

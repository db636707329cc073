"""A point with nothing to name its curve: SEC 1, bare `x ‖ y`, bare x, or PKCS#11's wrapping."""

from contextlib import suppress

from cryptography.hazmat import asn1
from cryptography.hazmat.primitives.asymmetric import ec

from lutlock_driver.curves import CURVES, SECP256K1, UNCOMPRESSED, Curve
from lutlock_driver.openssl import GROUPS
from lutlock_service.backends import software
from lutlock_service.errors import Code
from lutlock_service.keys.points import PublicKey
from lutlock_service.keys.reader.findings import Unreadable

_COMPRESSED = (b"\x02", b"\x03")

_RECOGNISED = {curve.name: group for curve, group in GROUPS.items()} | {
    group.name: group
    for group in (ec.BrainpoolP256R1(), ec.BrainpoolP384R1(), ec.BrainpoolP512R1())
}
"""The curves that an error can name."""


def read(curve: Curve | None, data: bytes, *, xonly: bool) -> PublicKey:
    if curve is None or not _is_sec1(curve, data):
        data = _out_of_octet_string(data)
        curve = curve or _curve_of(data)
        if len(data) == curve.size:
            if not xonly:
                raise Unreadable(
                    f"is {len(data)} bytes, which may be a private key. If it is an x-only public "
                    "key, write xonly: before it"
                )
            data = _COMPRESSED[0] + data
        elif len(data) == 2 * curve.size:
            # Off the curve, and with SEC 1's first byte, it is more likely to have been cut short.
            whole = UNCOMPRESSED + data
            if not data.startswith(UNCOMPRESSED) or software.uncompressed(curve, whole):
                data = whole
    return on_curve(curve, data)


def read_plain_hex(curve: Curve, text: str) -> PublicKey | None:
    """A short cut for what programs nearly always send. The full reader gives the same for it."""
    try:
        encoded = bytes.fromhex(text)
    except ValueError:
        return None
    point = _is_sec1(curve, encoded) and software.uncompressed(curve, encoded)
    return PublicKey(curve, point) if point else None


def on_curve(curve: Curve, encoded: bytes) -> PublicKey:
    if _is_sec1(curve, encoded) and (point := software.uncompressed(curve, encoded)):
        return PublicKey(curve, point)
    raise _diagnose(curve, encoded)


def has_point_shape(data: bytes) -> bool:
    return any(_is_sec1(curve, data) for curve in CURVES)


def _is_sec1(curve: Curve, encoded: bytes) -> bool:
    # Stricter than the libraries, which also take the hybrid forms 06 and 07.
    if encoded.startswith(UNCOMPRESSED):
        return len(encoded) == 1 + 2 * curve.size
    return encoded.startswith(_COMPRESSED) and len(encoded) == 1 + curve.size


def _out_of_octet_string(data: bytes) -> bytes:
    """The tag is 04 too, but no wrapped point is as long as an uncompressed one."""
    with suppress(ValueError):
        if has_point_shape(inner := asn1.decode_der(bytes, data)):
            return inner
    return data


def _curve_of(data: bytes) -> Curve:
    """Both coordinates tell the curve. One tells only its width, and then secp256k1 comes first."""
    for curve in CURVES:
        whole = UNCOMPRESSED + data if len(data) == 2 * curve.size else data
        if _is_sec1(curve, whole) and (whole[0] != 4 or software.uncompressed(curve, whole)):
            return curve
    return next((curve for curve in CURVES if _is_sec1(curve, data)), SECP256K1)


def _diagnose(curve: Curve, encoded: bytes) -> Unreadable:
    sizes = (1 + curve.size, 1 + 2 * curve.size)
    if len(encoded) in (1, *sizes) and not any(encoded.removeprefix(UNCOMPRESSED) or encoded):
        return Unreadable("is the point at infinity, which is no key", Code.POINT_AT_INFINITY)

    other = _curve_through(encoded) or _curve_through(UNCOMPRESSED + encoded)
    # Half of all x are on any given curve, so a compressed point proves nothing but its width.
    if other and not (encoded.startswith(_COMPRESSED) and _is_sec1(curve, encoded)):
        return Unreadable(
            f"is a point on the curve {other}, but {curve.name} is needed", Code.WRONG_CURVE
        )
    if _is_sec1(curve, encoded):
        hint = f"It may be a {other} key" if other else "Check that it was copied correctly"
        return Unreadable(f"is not on the curve {curve.name}. {hint}", Code.POINT_NOT_ON_CURVE)

    cause = "first byte" if len(encoded) in sizes else f"length: {len(encoded)} bytes"
    damaged = "If it is DER, it is damaged. " if encoded.startswith(b"\x30") else ""
    return Unreadable(
        f"has the wrong {cause}. {damaged}A {curve.name} public key in SEC 1 form is "
        f"{sizes[0]} bytes starting 02 or 03, or {sizes[1]} bytes starting 04"
    )


def _curve_through(encoded: bytes) -> str | None:
    for name, group in _RECOGNISED.items():
        with suppress(ValueError):
            ec.EllipticCurvePublicKey.from_encoded_point(group, encoded)
            return name
    return None

"""JSON Web Keys (RFC 7518, section 6.2; RFC 8812)."""

from typing import Any

from lutlock_driver.curves import UNCOMPRESSED, Curve
from lutlock_service import encoding
from lutlock_service.keys import curves, points
from lutlock_service.keys.points import PublicKey
from lutlock_service.keys.reader import sec1
from lutlock_service.keys.reader.findings import (
    PrivateKey,
    Unreadable,
    other_algorithm,
    other_curve,
)


def read(members: dict[str, Any]) -> PublicKey | PrivateKey:
    curve = _curve(members)
    given = {name for name in "xyd" if members.get(name) is not None}
    if "d" not in given:
        return _point(curve, members)
    halves = () if given == {"d"} else (_point(curve, members).point,)
    return PrivateKey(curve, _number(curve, members, "d"), halves)


def _curve(members: dict[str, Any]) -> Curve:
    match members:
        case {"kty": "EC", "crv": str(name)}:
            if curve := curves.find(name):
                return curve
            raise other_curve("a curve whose crv is not known here")
        case {"kty": "OKP", "crv": "Ed25519" | "Ed448" | "X25519" | "X448" as name}:
            raise other_algorithm(f"an {name}")
        case {"kty": "RSA"}:
            raise other_algorithm("an RSA")
        case {"kty": "oct"}:
            raise other_algorithm("a symmetric")
        case {"keys": _}:
            raise Unreadable("is a JWK Set. Send one of its keys")
    raise Unreadable("is JSON, but not a JWK with kty EC and a crv")


def _point(curve: Curve, members: dict[str, Any]) -> PublicKey:
    x, y = _number(curve, members, "x"), _number(curve, members, "y")
    return sec1.on_curve(curve, UNCOMPRESSED + x + y)


def _number(curve: Curve, members: dict[str, Any], name: str) -> bytes:
    """The RFC asks for the full width, but encoders drop leading zeros, or add one for a sign."""
    text = members.get(name)
    if not text or not isinstance(text, str):
        raise Unreadable(f"is a JWK that lacks {name}")
    try:
        return points.widen(curve, encoding.read_base64(text))
    except ValueError as error:
        raise Unreadable(f"is a JWK whose {name} {error}") from None

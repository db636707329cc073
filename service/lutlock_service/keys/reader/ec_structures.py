"""Elliptic-curve keys in DER that the loaders refuse (RFC 5480, RFC 5915; SEC 1, appendix C).

Some are sound: explicit parameters that are exactly a known curve's, or a scalar whose leading
zeros an old encoder dropped. For the others, this finds the cause.
"""

from contextlib import suppress
from typing import Annotated

from cryptography.hazmat import asn1
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509 import ObjectIdentifier, PublicKeyAlgorithmOID

from lutlock_driver.curves import CURVES, Curve
from lutlock_driver.openssl import GROUPS
from lutlock_service.keys import points
from lutlock_service.keys.points import PublicKey
from lutlock_service.keys.reader import sec1
from lutlock_service.keys.reader.findings import PrivateKey, Unreadable, other_curve

_VERSION_TAG = b"\xa0"
"""Of a certificate's first field, which version 1 leaves out (RFC 5280, section 4.1)."""
_PRIME_FIELD = ObjectIdentifier("1.2.840.10045.1.1")
_NAMED: dict[ObjectIdentifier, Curve] = {
    getattr(ec.EllipticCurveOID, group.name.upper()): each for each, group in GROUPS.items()
}


@asn1.sequence
class _Field:
    kind: ObjectIdentifier
    p: int


@asn1.sequence
class _Equation:
    a: bytes
    b: bytes
    seed: asn1.BitString | None


@asn1.sequence
class _Domain:
    version: int
    field: _Field
    equation: _Equation
    generator: bytes
    order: int
    cofactor: int | None


@asn1.sequence
class _Algorithm:
    kind: ObjectIdentifier
    curve: ObjectIdentifier | _Domain


@asn1.sequence
class _Spki:
    algorithm: _Algorithm
    point: asn1.BitString


@asn1.sequence
class _Certificate:
    fields: list[asn1.TLV]
    algorithm: asn1.TLV
    signature: asn1.BitString


@asn1.sequence
class _Pkcs8:
    version: int
    algorithm: _Algorithm
    key: bytes


@asn1.sequence
class _EcPrivateKey:
    version: int
    scalar: bytes
    curve: Annotated[ObjectIdentifier | _Domain | None, asn1.Explicit(0)]
    point: Annotated[asn1.BitString | None, asn1.Explicit(1)]


def read(data: bytes) -> PublicKey | PrivateKey | None:
    with suppress(ValueError):
        return _public_key(asn1.decode_der(_Spki, data))
    with suppress(ValueError, IndexError):
        fields = asn1.decode_der(_Certificate, data).fields
        return _public_key(fields[6 if fields[0].tag_bytes == _VERSION_TAG else 5].parse(_Spki))
    with suppress(ValueError):
        pkcs8 = asn1.decode_der(_Pkcs8, data)
        return _private_key(pkcs8.key, _curve_of(pkcs8.algorithm))
    with suppress(ValueError):
        return _private_key(data, None)
    return None


def _public_key(spki: _Spki) -> PublicKey:
    return sec1.on_curve(_curve_of(spki.algorithm), spki.point.as_bytes())


def _private_key(data: bytes, outer: Curve | None) -> PrivateKey:
    key = asn1.decode_der(_EcPrivateKey, data)
    curve = outer if key.curve is None else _curve(key.curve)
    if curve is None or outer not in (None, curve):
        raise Unreadable("names no curve, or two different ones")
    halves = () if key.point is None else (sec1.on_curve(curve, key.point.as_bytes()).point,)
    return PrivateKey(curve, points.widen(curve, key.scalar), halves)


def _curve_of(algorithm: _Algorithm) -> Curve:
    if algorithm.kind != PublicKeyAlgorithmOID.EC_PUBLIC_KEY:
        raise ValueError("Not an elliptic-curve key")
    return _curve(algorithm.curve)


def _curve(given: ObjectIdentifier | _Domain) -> Curve:
    if isinstance(given, ObjectIdentifier):
        if given in _NAMED:
            return _NAMED[given]
        raise other_curve(f"the curve with OID {given.dotted_string}")
    for curve in CURVES:
        if _describes(given, curve):
            return curve
    raise other_curve("a curve whose explicit parameters match none exactly")


def _describes(domain: _Domain, curve: Curve) -> bool:
    """The generator too: with another, anyone can forge a key's signatures (CVE-2020-0601)."""
    generator = curve.generator
    return (
        (domain.field.kind, domain.field.p, domain.order) == (_PRIME_FIELD, curve.p, curve.n)
        and int.from_bytes(domain.equation.a) == curve.a % curve.p
        and int.from_bytes(domain.equation.b) == curve.b
        and domain.generator in (generator, points.compress(*points.coordinates(generator)))
        and domain.cofactor in (1, None)
    )

"""Reads keys as people send them.

Every backend is given only what has passed through here, so all accept the same inputs. A refusal
says what the key was instead, and never quotes it.
"""

from lutlock_driver.curves import SECP256K1, Curve
from lutlock_service.backends import software
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys.points import PublicKey
from lutlock_service.keys.reader import der, encrypted, jwk, keystore, pasted, sec1
from lutlock_service.keys.reader.findings import Locked, PrivateKey, Unreadable
from lutlock_service.keys.reader.pasted import Pasted

__all__ = ["Pasted", "read_private_key", "read_public_key"]

_NOT_PUBLIC = "is a private key. Send its public half, and consider whether it has been exposed"


def read_public_key(
    curve: Curve | None, key: Pasted, *, field: str = "peer_public_key", xonly: bool = False
) -> PublicKey:
    """Without a curve, the key's own. `xonly` takes a bare x, which a private key may pass for."""
    if curve and isinstance(key, str) and (usual := sec1.read_plain_hex(curve, key)):
        return usual
    try:
        found = _public_key(curve, key, xonly)
        _check_curve(found.curve, curve)
    except Unreadable as fault:
        raise Refusal(fault.code or Code.INVALID_PUBLIC_KEY, f"{field} {fault}.") from None
    return found


async def read_private_key(curve: Curve | None, key: Pasted, passphrase: str | None) -> PrivateKey:
    """Without a curve, the key's own, and secp256k1 for a bare scalar."""
    try:
        found = await _private_key(curve, key, passphrase)
        _check_curve(found.curve, curve)
        _check_scalar(found)
    except Unreadable as fault:
        raise Refusal(fault.code or Code.INVALID_PRIVATE_KEY, f"private_key {fault}.") from None
    return found


def _public_key(curve: Curve | None, key: Pasted, xonly: bool) -> PublicKey:
    found: PublicKey | PrivateKey | Locked
    match pasted.unwrap(key):
        case pasted.Bytes(data, is_xonly):
            found = der.read(data) or sec1.read(curve, data, xonly=xonly or is_xonly)
        case pasted.Pem(blocks):
            if any(block.is_private for block in blocks):
                raise Unreadable(_NOT_PUBLIC)
            # A chain begins with the certificate that it is about.
            if len(blocks) > 1 and any(block.label != "CERTIFICATE" for block in blocks):
                raise Unreadable("holds several keys. Send one")
            found = der.read_block(blocks[0])
        case pasted.Json(members):
            if members.get("d") is not None or keystore.is_keystore(members):
                raise Unreadable(_NOT_PUBLIC)
            found = jwk.read(members)
        case PublicKey() | PrivateKey() as found:
            pass
    if not isinstance(found, PublicKey):
        raise Unreadable(_NOT_PUBLIC)
    return found


async def _private_key(curve: Curve | None, key: Pasted, passphrase: str | None) -> PrivateKey:
    found: PublicKey | PrivateKey | Locked
    beside = []
    match pasted.unwrap(key):
        case pasted.Bytes(_, True):
            raise Unreadable("is marked as an x-only public key. Send the private key")
        case pasted.Bytes(data):
            found = der.read(data) or _bare_scalar(curve or SECP256K1, data)
        case pasted.Pem(blocks):
            first, *others = sorted(blocks, key=lambda block: not block.is_private)
            if any(block.is_private for block in others):
                raise Unreadable("holds several private keys. Send one")
            found, beside = der.read_block(first), [der.read_block(each) for each in others[:1]]
        case pasted.Json(members) if keystore.is_keystore(members):
            found = await keystore.read(members, passphrase)
        case pasted.Json(members):
            found = jwk.read(members)
        case PublicKey() | PrivateKey() as found:
            pass
    if isinstance(found, Locked):
        found = der.read(await encrypted.unlock(found, passphrase)) or found
    if not isinstance(found, PrivateKey):
        raise Unreadable("is a public key or a certificate. Send the private key")
    claims = [each.point for each in beside if isinstance(each, PublicKey)]
    return found._replace(public_halves=(*found.public_halves, *claims))


def _bare_scalar(curve: Curve, data: bytes) -> PrivateKey:
    if len(data) == curve.size:
        return PrivateKey(curve, data)
    # Padding would turn a key that was cut short in copying into a different, valid key.
    hint = "It looks like a public key. " if sec1.has_point_shape(data) else ""
    raise Unreadable(
        f"has the wrong length: {len(data)} bytes. {hint}A {curve.name} scalar is {curve.size} "
        f"bytes ({2 * curve.size} hex digits), with its leading zeros; for another curve, set curve"
    )


def _check_curve(found: Curve, wanted: Curve | None) -> None:
    if wanted is not None and found != wanted:
        raise Unreadable(
            f"is a key on the curve {found.name}, but {wanted.name} is needed", Code.WRONG_CURVE
        )


def _check_scalar(key: PrivateKey) -> None:
    try:
        point = software.public_key(key.curve, key.scalar)
    except ValueError:
        raise Unreadable(
            f"is out of range: it must be above zero and below n, the order of {key.curve.name}"
        ) from None
    if any(half != point for half in key.public_halves):
        raise Unreadable("does not match the public key that came with it")

"""What a request may hold, and how it is written as JSON."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, Any, Literal, NotRequired, Required, TypedDict

from lutlock.client import files

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric import ec

type Data = bytes | str
"""A string goes as it is: hex, or text that begins with `base64:` or `utf8:`."""
type PublicKeyInput = bytes | str | Mapping[str, Any] | ec.EllipticCurvePublicKey
type PrivateKeyInput = bytes | str | Mapping[str, Any] | ec.EllipticCurvePrivateKey
"""Either may be a file's bytes, in any of the key formats."""

_KEY_FIELDS = ("peer_public_key", "public_key", "recipient_public_key", "private_key")


class Computing(TypedDict, total=False):
    backend: str | None
    """`device` or `software`. The request then never falls back."""


class NewKeyFields(Computing, total=False):
    curve: str | None
    usage: Sequence[str] | None
    protection: str | None
    exportable: bool | None
    description: str | None
    tags: Mapping[str, str] | None


class Kdf(TypedDict, total=False):
    name: Required[str]
    salt: Data | None
    info: Data | None
    length: int | None


class AgreeingFields(Computing, total=False):
    kdf: Kdf | str | None
    """A KDF's name stands for that KDF with no parameters."""


class SigningFields(Computing, total=False):
    digest: Data | None
    message: Data | None
    hash: str | None
    scheme: str | None
    format: str | None
    taproot: bool | Data | None


class AuditFilters(TypedDict, total=False):
    key: str | None
    principal: str | None
    action: str | None
    digest: Data | None
    since: date | str | None
    until: date | str | None


class BatchCreateKey(NewKeyFields):
    op: Literal["create_key"]
    name: NotRequired[str | None]


class BatchEcdh(AgreeingFields):
    op: Literal["ecdh"]
    key: str
    peer_public_key: PublicKeyInput


class BatchSign(SigningFields):
    op: Literal["sign"]
    key: str


type BatchOperation = BatchCreateKey | BatchEcdh | BatchSign


def write(fields: Mapping[str, Any]) -> dict[str, Any]:
    """None leaves a field to the server's default."""
    return {name: _value(name, value) for name, value in fields.items() if value is not None}


def _value(name: str, value: Any) -> Any:
    match value:
        case str() if name == "kdf":
            return {"name": value}
        case str() if name in ("usage", "keys", "actions"):  # It passes for a Sequence[str].
            return [value]
        case str() | int() | float() | list():
            return value
        case bytes() | bytearray() | memoryview():
            return files.text_or_hex(bytes(value)) if name in _KEY_FIELDS else value.hex()
        case Mapping():
            return write(value) if name == "kdf" else dict(value)
        case datetime():
            return value.astimezone().isoformat()  # As everywhere in Python, naive is local.
        case date():
            return value.isoformat()
        case tuple() | set() | frozenset():
            return list(value)
    return _der(name, value).hex()


def _der(name: str, key: object) -> bytes:
    from cryptography.hazmat.primitives import serialization as formats
    from cryptography.hazmat.primitives.asymmetric import ec

    der = formats.Encoding.DER
    if name == "private_key" and isinstance(key, ec.EllipticCurvePrivateKey):
        return key.private_bytes(der, formats.PrivateFormat.PKCS8, formats.NoEncryption())
    if name in _KEY_FIELDS and isinstance(key, ec.EllipticCurvePublicKey):
        return key.public_bytes(der, formats.PublicFormat.SubjectPublicKeyInfo)
    raise TypeError(f"{name} cannot be a {type(key).__name__}")

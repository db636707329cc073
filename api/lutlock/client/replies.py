"""The server's replies, with bytes for hex and `datetime` for times. No `repr` shows a secret."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from types import UnionType
from typing import Any, ClassVar, Self, cast, dataclass_transform, get_args, get_origin


@dataclass_transform(field_specifiers=(field,))
class Reply:
    """Each subclass is a dataclass. `json` is the reply as it came, with any newer fields."""

    json: dict[str, Any]
    _kinds: ClassVar[list[tuple[str, Any]]]

    def __init_subclass__(cls) -> None:
        cls._kinds = [(each.name, each.type) for each in fields(cast(Any, dataclass(cls)))]

    @classmethod
    def read(cls, json: dict[str, Any]) -> Self:
        reply = cls(**{name: _read(kind, json[name]) for name, kind in cls._kinds})
        reply.json = json
        return reply


def _read(kind: Any, value: Any) -> Any:
    if value is None or kind in (str, int, bool):
        return value
    if kind is bytes:
        return bytes.fromhex(value)
    if kind is datetime:
        return datetime.fromisoformat(value)
    if isinstance(kind, UnionType):
        return _read(get_args(kind)[0], value)
    if get_origin(kind) is list:
        return [_read(get_args(kind)[0], item) for item in value]
    return value if get_origin(kind) is dict else kind.read(value)


class KeyUse(Reply):
    """`backend` is what really ran, and `audit_seq` the record that was on disk before this."""

    key_id: str
    backend: str
    audit_seq: int


class Key(Reply):
    """`public_key` is an uncompressed SEC 1 point."""

    id: str
    name: str | None
    curve: str
    usage: list[str]
    protection: str
    device: str | None
    exportable: bool
    state: str
    origin: str
    created_at: datetime
    delete_at: datetime | None
    description: str
    tags: dict[str, str]
    public_key: bytes


class NewKey(KeyUse, Key):
    pass


class ChangedKey(Key):
    audit_seq: int


class PublicKey(Reply):
    """`public_key` is PEM, a JWK, an Ethereum address, or else hex."""

    key_id: str
    curve: str
    format: str
    public_key: str | dict[str, str]


class Agreement(KeyUse):
    shared_secret: bytes = field(repr=False)


class OneTimeAgreement(Agreement):
    public_key: bytes


class Signature(KeyUse):
    signature: bytes
    recovery_id: int | None


class Verdict(Reply):
    """True only for a valid signature, so `if client.verify(...)` is safe."""

    valid: bool
    reason: str | None
    key_id: str | None
    backend: str
    audit_seq: int

    def __bool__(self) -> bool:
        return self.valid


class Plaintext(KeyUse):
    plaintext: bytes = field(repr=False)


class ExportedKey(KeyUse):
    scheme: str
    suite: str
    info: bytes
    ciphertext: bytes


class Alias(Reply):
    name: str
    key_id: str
    key_name: str | None
    created_at: datetime
    updated_at: datetime


class ChangedAlias(Alias):
    audit_seq: int


class Token(Reply):
    id: str
    name: str
    role: str
    keys: list[str]
    actions: list[str]
    state: str
    created_at: datetime
    created_by: str | None
    expires_at: datetime | None
    access_key_id: str | None


class ChangedToken(Token):
    audit_seq: int


class NewToken(ChangedToken):
    token: str = field(repr=False)
    secret_access_key: str | None = field(repr=False)


class Record(Reply):
    version: int
    seq: int
    time: datetime
    principal: str
    action: str
    key_id: str | None
    outcome: str
    backend: str | None
    request_id: str | None
    input: str | None
    detail: str | None
    changed: str | None
    hash: bytes


class Head(Reply):
    """Save its `json` for `lutlock audit verify --head`."""

    version: int
    seq: int
    hash: bytes
    time: datetime
    epoch: int
    generation: int
    pruned_seq: int
    pruned_hash: bytes
    kept_hash: bytes
    seal_hash: bytes
    public_key: bytes
    signature: bytes


class Device(Reply):
    url: str
    state: str
    reason: str | None
    backend: str | None
    profile: str | None
    curves: list[str]
    queued: int
    identity: str | None
    takes_device_keys: bool
    counters: dict[str, int]


class Receipt(Reply):
    audit_seq: int


class Seal(Reply):
    state: str
    threshold: int | None
    shares: int | None
    entered: int


class Audit(Reply):
    writable: bool
    head: Head


class Status(Reply):
    version: str
    devices: list[Device]
    seal: Seal
    audit: Audit


class Probe(Reply):
    status: str

"""The server's replies, with bytes for hex and `datetime` for times. No `repr` shows a secret."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from datetime import datetime
from types import UnionType
from typing import Any, ClassVar, Self, cast, dataclass_transform, get_args, get_origin

_Reader = Callable[[Any], Any]


@dataclass_transform(field_specifiers=(field,))
class Reply:
    """Each subclass is a dataclass. `json` is the reply as it came, with any newer fields."""

    json: dict[str, Any]
    _names: ClassVar[list[str]]
    _readers: ClassVar[list[tuple[str, _Reader]]]

    def __init_subclass__(cls) -> None:
        own = fields(cast(Any, dataclass(cls)))
        cls._names = [each.name for each in own]
        cls._readers = [(each.name, read) for each in own if (read := _reader(each.type))]

    @classmethod
    def read(cls, json: dict[str, Any]) -> Self:
        values = {name: json[name] for name in cls._names}
        for name, read in cls._readers:
            if values[name] is not None:
                values[name] = read(values[name])
        reply = cls(**values)
        reply.json = json
        return reply


def _reader(kind: Any) -> _Reader | None:
    """None for a value that JSON gives as it is wanted."""
    if kind in (str, int, bool) or get_origin(kind) is dict:
        return None
    if isinstance(kind, UnionType):
        return _reader(get_args(kind)[0])
    if get_origin(kind) is list:
        read = _reader(get_args(kind)[0])
        return None if read is None else lambda items: list(map(read, items))
    own: dict[Any, _Reader] = {bytes: bytes.fromhex, datetime: datetime.fromisoformat}
    return own.get(kind) or cast(_Reader, kind.read)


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

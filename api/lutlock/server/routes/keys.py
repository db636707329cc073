"""`/v1/keys`."""

from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from pydantic import Field, StrictBool

from lutlock.server.lean_route import Call, LeanRoute
from lutlock.server.routes.fields import (
    Computation,
    CurveName,
    Input,
    KeyMaterial,
    KeyUse,
    PageSize,
    Taproot,
    any_spelling,
)
from lutlock_service.keys import public_formats
from lutlock_service.keys.key import Key, KeyState, Origin, Protection, Usage
from lutlock_service.keys.public_formats import KeyFormat
from lutlock_service.operations.attempt import Released
from lutlock_service.operations.create_key import CreateKey

router = APIRouter(prefix="/v1/keys", tags=["keys"], route_class=LeanRoute)


class CreateKeyRequest(Computation):
    curve: CurveName | None = None
    """By default secp256k1, or the curve that an imported key names."""
    name: str | None = None
    """Up to 128 ASCII letters, digits, dots, hyphens and underscores. Never reused."""
    usage: tuple[Annotated[Usage, any_spelling(Usage)], ...] = Field(
        default=(Usage.ECDH,), min_length=1
    )
    protection: Annotated[Protection, any_spelling(Protection)] = Protection.HOST
    """Only host is supported."""
    exportable: StrictBool = False

    def operation(self) -> CreateKey:
        return CreateKey(
            curve=self.curve,
            name=self.name,
            usage=self.usage,
            protection=self.protection,
            exportable=self.exportable,
            pin=self.backend,
        )


class ImportKeyRequest(CreateKeyRequest):
    private_key: KeyMaterial = Field(repr=False)
    """The scalar with its leading zeros, SEC 1, PKCS#8 or a JWK; as hex, base64 or PEM."""
    passphrase: str | None = Field(default=None, repr=False)

    def operation(self) -> CreateKey:
        operation = super().operation()
        operation.private_key, operation.passphrase = self.private_key, self.passphrase
        return operation


class KeysQuery(Input):
    after: UUID | None = None
    """The `next` of the page before."""
    limit: PageSize = 100


class PublicKeyQuery(Input):
    format: Annotated[KeyFormat, any_spelling(KeyFormat)] = KeyFormat.PEM
    taproot: Taproot = None


@dataclass
class PublicKeyReply:
    """`public_key` is PEM, a JWK, an Ethereum address, or else hex."""

    key_id: str
    curve: str
    format: KeyFormat
    public_key: str | dict[str, str]


@dataclass
class KeyReply:
    """`public_key` is an uncompressed SEC 1 point."""

    id: str
    name: str | None
    curve: str
    usage: list[Usage]
    protection: Protection
    exportable: bool
    state: KeyState
    origin: Origin
    created_at: str
    public_key: str


@dataclass
class NewKeyReply(KeyUse, KeyReply):
    """`backend` is where the public key was computed."""


@dataclass
class KeysReply:
    """Oldest first. `next` is null on the last page."""

    keys: list[KeyReply]
    next: str | None


def key_reply(key: Key) -> KeyReply:
    return KeyReply(
        id=key.id,
        name=key.name,
        curve=key.curve,
        usage=[Usage(usage) for usage in key.usage.split()],
        protection=Protection(key.protection),
        exportable=key.exportable,
        state=KeyState(key.state),
        origin=Origin(key.origin),
        created_at=key.created_at,
        public_key=key.public_key,
    )


def new_key_reply(released: Released[Key]) -> NewKeyReply:
    key, key_id, backend, audit_seq = released
    return NewKeyReply(**vars(key_reply(key)), key_id=key_id, backend=backend, audit_seq=audit_seq)


@router.post("", status_code=201)
async def create_key(call: Call, body: CreateKeyRequest) -> NewKeyReply:
    """Make a key."""
    return new_key_reply(await call.hsm.pipeline.run(call.caller, body.operation()))


@router.post("/import", status_code=201)
async def import_key(call: Call, body: ImportKeyRequest) -> NewKeyReply:
    """Store a private key that was made elsewhere."""
    return new_key_reply(await call.hsm.pipeline.run(call.caller, body.operation()))


@router.get("")
async def list_keys(call: Call, query: Annotated[KeysQuery, Query()]) -> KeysReply:
    """List keys, a page at a time."""
    after = str(query.after or "")
    keys = await call.hsm.list_keys(call.caller, after=after, limit=query.limit + 1)
    page = [key_reply(key) for key in keys[: query.limit]]
    return KeysReply(page, page[-1].id if len(keys) > query.limit else None)


@router.get("/{key}")
async def get_key(call: Call, key: str) -> KeyReply:
    """Describe a key, given by its id or name."""
    return key_reply(await call.hsm.get_key(call.caller, key))


@router.get("/{key}/public")
async def get_public_key(
    call: Call, key: str, query: Annotated[PublicKeyQuery, Query()]
) -> PublicKeyReply:
    """A key's public half, in the form that a peer needs."""
    found = await call.hsm.get_key(call.caller, key)
    public_key = public_formats.write(found, query.format, query.taproot)
    return PublicKeyReply(found.id, found.curve, query.format, public_key)

"""`/v1/keys`."""

import json
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field, StrictBool

from lutlock.server.lean_route import Call, LeanRoute
from lutlock.server.routes.fields import (
    Computation,
    CurveName,
    Input,
    KeyMaterial,
    KeyUse,
    PageQuery,
    Plain,
    Taproot,
    any_spelling,
)
from lutlock_service.access.actions import Action
from lutlock_service.keys import public_formats
from lutlock_service.keys.key import Key, KeyState, Origin, Protection, Usage
from lutlock_service.keys.public_formats import KeyFormat
from lutlock_service.operations.attempt import Released
from lutlock_service.operations.create_key import CreateKey

router = APIRouter(prefix="/v1/keys", tags=["keys"], route_class=LeanRoute)

Tags = Annotated[
    dict[
        Annotated[str, Field(min_length=1, max_length=128), Plain],
        Annotated[str, Field(max_length=256), Plain],
    ],
    Field(max_length=50),
]


class CreateKeyRequest(Computation):
    curve: CurveName | None = None
    """By default secp256k1, or the curve that an imported key names."""
    name: str | None = None
    """Up to 128 ASCII letters, digits, dots, hyphens and underscores. Never reused."""
    usage: tuple[Annotated[Usage, any_spelling(Usage)], ...] = Field(
        default=(Usage.ECDH,), min_length=1, fail_fast=True
    )
    protection: Annotated[Protection | None, any_spelling(Protection)] = None
    """By default host, unless the server is set otherwise. A device key is never in software."""
    exportable: StrictBool = False
    """Whether an admin may export it. It cannot be granted later, nor to a device key."""
    description: Annotated[str, Field(max_length=8192), Plain] = ""
    tags: Tags | None = None

    def operation(self) -> CreateKey:
        return CreateKey(
            curve=self.curve,
            name=self.name,
            usage=self.usage,
            protection=self.protection,
            exportable=self.exportable,
            description=self.description,
            tags=self.tags,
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
    """`public_key` is an uncompressed SEC 1 point. `delete_at` is set while deletion is pending.

    `device` is the identity of the devices that can open a device key.
    """

    id: str
    name: str | None
    curve: str
    usage: list[Usage]
    protection: Protection
    device: str | None
    exportable: bool
    state: KeyState
    origin: Origin
    created_at: str
    delete_at: str | None
    description: str
    tags: dict[str, str]
    public_key: str


@dataclass
class NewKeyReply(KeyUse, KeyReply):
    """`backend` is where the public key was computed."""


@dataclass
class KeysReply:
    """Oldest first; for a token that is limited by keys, by name. `next` is null at the end."""

    keys: list[KeyReply]
    next: str | None


def key_reply(key: Key) -> KeyReply:
    return KeyReply(
        id=key.id,
        name=key.name,
        curve=key.curve,
        usage=[Usage(usage) for usage in key.usage.split()],
        protection=Protection(key.protection),
        device=key.device,
        exportable=key.exportable,
        state=KeyState(key.state),
        origin=Origin(key.origin),
        created_at=key.created_at,
        delete_at=key.delete_at,
        description=key.description,
        tags=json.loads(key.tags),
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
async def list_keys(call: Call, query: Annotated[PageQuery, Query()]) -> KeysReply:
    """List keys, a page at a time."""
    page = await call.hsm.list_keys(call.caller, after=str(query.after or ""), limit=query.limit)
    return KeysReply([key_reply(key) for key in page.rows], page.next)


@router.get("/{key}")
async def get_key(call: Call, key: str) -> KeyReply:
    """Describe a key, given by its id, name or alias."""
    return key_reply(await call.hsm.get_key(call.caller, key))


@router.get("/{key}/public")
async def get_public_key(
    call: Call, key: str, query: Annotated[PublicKeyQuery, Query()]
) -> PublicKeyReply:
    """A key's public half, in the form that a peer needs."""
    found = await call.hsm.get_key(call.caller, key, Action.GET_PUBLIC_KEY)
    public_key = public_formats.write(found, query.format, query.taproot)
    return PublicKeyReply(found.id, found.curve, query.format, public_key)

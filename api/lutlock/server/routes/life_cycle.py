"""What an admin does to a key: disable, enable, delete, restore and export."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from lutlock.server.lean_route import Call, LeanRoute
from lutlock.server.routes.fields import Computation, CurveName, Input, KeyMaterial, KeyUse
from lutlock.server.routes.keys import KeyReply, key_reply
from lutlock_service.keys.key import Key
from lutlock_service.operations.attempt import Operation
from lutlock_service.operations.export_key import INFO, ExportKey
from lutlock_service.operations.life_cycle import (
    LONGEST_WAIT_DAYS,
    SHORTEST_WAIT_DAYS,
    DeleteKey,
    DisableKey,
    EnableKey,
    RestoreKey,
)

router = APIRouter(prefix="/v1/keys", tags=["life cycle"], route_class=LeanRoute)


class DeletionQuery(Input):
    days: int = Field(default=SHORTEST_WAIT_DAYS, ge=SHORTEST_WAIT_DAYS, le=LONGEST_WAIT_DAYS)
    """How long the key can still be restored."""


class ExportRequest(Computation):
    recipient_public_key: KeyMaterial = Field(repr=False)
    """On P-256, P-384 or P-521."""
    recipient_curve: CurveName | None = None
    """Needed only for a compressed P-256 point."""

    def with_key(self, key: str) -> ExportKey:
        return ExportKey(
            key=key,
            recipient_public_key=self.recipient_public_key,
            recipient_curve=self.recipient_curve,
            pin=self.backend,
        )


@dataclass
class ChangedKeyReply(KeyReply):
    audit_seq: int


@dataclass
class ExportReply(KeyUse):
    """`ciphertext` is HPKE's `enc`, and then the key as sealed PKCS#8 DER."""

    scheme: Literal["hpke"]
    suite: str
    info: str
    ciphertext: str


@router.post("/{key}/disable")
async def disable_key(call: Call, key: str) -> ChangedKeyReply:
    """Stop every use of a key, on every worker and replica."""
    return await _change(call, DisableKey(key))


@router.post("/{key}/enable")
async def enable_key(call: Call, key: str) -> ChangedKeyReply:
    """Let a disabled key be used again."""
    return await _change(call, EnableKey(key))


@router.delete("/{key}")
async def delete_key(
    call: Call, key: str, query: Annotated[DeletionQuery, Query()]
) -> ChangedKeyReply:
    """Stop every use of a key now, and destroy it within a day after `delete_at`."""
    return await _change(call, DeleteKey(key, query.days))


@router.post("/{key}/restore")
async def restore_key(call: Call, key: str) -> ChangedKeyReply:
    """Undo a deletion that is pending. The key returns to the state that it had."""
    return await _change(call, RestoreKey(key))


@router.post("/{key}/export")
async def export_key(call: Call, key: str, body: ExportRequest) -> ExportReply:
    """An exportable key's private half, encrypted to a recipient with HPKE (RFC 9180)."""
    operation = body.with_key(key)
    (suite, ciphertext), key_id, backend, seq = await call.hsm.pipeline.run(call.caller, operation)
    return ExportReply(key_id, backend, seq, "hpke", suite, INFO.hex(), ciphertext.hex())


async def _change(call: Call, operation: Operation[Key]) -> ChangedKeyReply:
    released = await call.hsm.pipeline.run(call.caller, operation)
    return ChangedKeyReply(**vars(key_reply(released.result)), audit_seq=released.audit_seq)

"""What an admin does with a device: move a key into it, and wipe it."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter

from lutlock.server.lean_route import Call, LeanRoute
from lutlock.server.routes.fields import Input, Plain
from lutlock.server.routes.keys import key_reply
from lutlock.server.routes.life_cycle import ChangedKeyReply
from lutlock_service.access.actions import Action
from lutlock_service.operations.device_keys import MoveKey, ZeroiseDevice

router = APIRouter(prefix="/v1", tags=["devices"], route_class=LeanRoute)


class ZeroiseRequest(Input):
    device: Annotated[str, Plain]
    """Its `url` in this replica's status."""


@dataclass
class ZeroiseReply:
    audit_seq: int


@router.post("/keys/{key}/move")
async def move_key(call: Call, key: str) -> ChangedKeyReply:
    """Make a host key a device key, and erase the host's copy. This cannot be undone."""
    released = await call.hsm.pipeline.run(call.caller, MoveKey(key))
    return ChangedKeyReply(**vars(key_reply(released.result)), audit_seq=released.audit_seq)


@router.post("/devices/zeroise")
async def zeroise_device(call: Call, body: ZeroiseRequest) -> ZeroiseReply:
    """Wipe every secret that a device has loaded, and stop it until its power is cycled."""
    # The commit would find a revoked token only after the deed.
    await call.hsm.authorise(call.caller, Action.ZEROISE_DEVICE)
    released = await call.hsm.pipeline.run(call.caller, ZeroiseDevice(body.device))
    return ZeroiseReply(released.audit_seq)

"""`/v1/status` and the probes."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Literal

from fastapi import APIRouter

from lutlock.server.lean_route import Call, LeanRoute, Service
from lutlock.server.routes.audit import HeadReply
from lutlock_service.audit.group_commit import audit_unavailable
from lutlock_service.custody import DeviceStatus

VERSION = version("lutlock")

router = APIRouter(tags=["status"], route_class=LeanRoute)


@dataclass
class SealStatus:
    state: Literal["unsealed"] = "unsealed"


@dataclass
class AuditStatus:
    writable: bool
    head: HeadReply


@dataclass
class StatusReply:
    version: str
    devices: list[DeviceStatus]
    seal: SealStatus
    audit: AuditStatus


@dataclass
class ProbeReply:
    status: Literal["ok"] = "ok"


@router.get("/v1/status")
async def read_status(call: Call) -> StatusReply:
    """The devices, the seal and the audit log. A server that cannot unseal does not start."""
    status = await call.hsm.status(call.caller)
    audit = AuditStatus(status.audit_writable, HeadReply(*status.head))
    return StatusReply(VERSION, status.devices, SealStatus(), audit)


@router.get("/healthz")
async def healthz() -> ProbeReply:
    """Whether a worker answers."""
    return ProbeReply()


@router.get("/readyz")
async def readyz(hsm: Service) -> ProbeReply:
    """Whether keys can be used, which needs the audit log and no device."""
    if not await hsm.is_ready():
        raise audit_unavailable()
    return ProbeReply()

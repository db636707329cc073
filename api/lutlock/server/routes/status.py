"""`/v1/status` and the probes."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Literal

from fastapi import APIRouter

from lutlock.server.lean_route import Call, LeanRoute, Service
from lutlock.server.routes.audit import HeadReply
from lutlock_service.custody import DeviceStatus, SealStatus

VERSION = version("lutlock")

router = APIRouter(tags=["status"], route_class=LeanRoute)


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
    """The devices, the seal and the audit log."""
    status = await call.hsm.status(call.caller)
    audit = AuditStatus(status.audit_writable, HeadReply(*status.head))
    return StatusReply(VERSION, status.devices, status.seal, audit)


@router.get("/healthz")
async def healthz() -> ProbeReply:
    """Whether a worker answers."""
    return ProbeReply()


@router.get("/readyz")
async def readyz(gate: Service) -> ProbeReply:
    """Whether keys can be used, which needs the seal open and the audit log, but no device."""
    await gate.open()
    await gate.custody.check_open(to_write=True)
    return ProbeReply()

"""`/v1/audit`."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from lutlock.server.lean_route import Call, LeanRoute
from lutlock.server.routes.fields import Input, PageSize
from lutlock_service.access.actions import Action

router = APIRouter(prefix="/v1/audit", tags=["audit"], route_class=LeanRoute)


class AuditQuery(Input):
    after: int = Field(default=0, ge=0, lt=2**63)
    """Only records whose `seq` is greater."""
    limit: PageSize = 100


@dataclass
class RecordReply:
    """`hash` is SHA-256 of the previous hash and the other fields as a compact JSON array."""

    version: int
    seq: int
    time: str
    principal: str
    action: str
    key_id: str | None
    outcome: str
    backend: str | None
    request_id: str | None
    input: str | None
    detail: str | None
    changed: str | None
    hash: str


@dataclass
class AuditReply:
    """Oldest first. `next` is null on the last page."""

    records: list[RecordReply]
    next: int | None


@dataclass
class HeadReply:
    """The newest record's hash, under an Ed25519 signature."""

    version: int
    seq: int
    hash: str
    time: str
    epoch: int
    public_key: str
    signature: str


@router.get("")
async def read_audit(call: Call, query: Annotated[AuditQuery, Query()]) -> AuditReply:
    """Read the log, a page at a time."""
    records = await call.hsm.read_audit(call.caller, after=query.after, limit=query.limit + 1)
    page = [RecordReply(*record, digest.hex()) for record, digest in records[: query.limit]]
    return AuditReply(page, page[-1].seq if len(records) > query.limit else None)


@router.get("/head")
async def read_audit_head(call: Call) -> HeadReply:
    """The signed head. Keep it elsewhere, for `lutlock audit verify --head`."""
    return HeadReply(*(await call.hsm.status(call.caller, Action.READ_AUDIT_HEAD)).head)

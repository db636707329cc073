"""`/v1/audit`."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import AfterValidator, Field

from lutlock.server.lean_route import Call, LeanRoute
from lutlock.server.routes.fields import Data, Input, PageSize
from lutlock_service import clock
from lutlock_service.access.actions import Action
from lutlock_service.audit.entry import ANONYMOUS, SERVICE, Event
from lutlock_service.audit.search import Search
from lutlock_service.keys import names

router = APIRouter(prefix="/v1/audit", tags=["audit"], route_class=LeanRoute)


def _read_principal(text: str) -> str:
    principal = text.strip().lower()
    if not (names.is_id(principal) or principal in (SERVICE, ANONYMOUS)):
        raise ValueError(f"must be a token's id, {SERVICE} or {ANONYMOUS}")
    return principal


def _read_action(text: str) -> str:
    action = text.strip().lower().replace("-", "_")
    if action not in _ACTIONS:
        raise ValueError(f"must be one of {', '.join(_ACTIONS)}")
    return action


Principal = Annotated[str, AfterValidator(_read_principal)]
Time = Annotated[str, AfterValidator(clock.read)]
_ACTIONS = sorted({*Action, *Event})
ActionName = Annotated[
    str, AfterValidator(_read_action), Field(json_schema_extra={"enum": [*_ACTIONS]})
]


class AuditQuery(Input):
    after: int = Field(default=0, ge=0, lt=2**63)
    """Only records whose `seq` is greater."""
    limit: PageSize = 100
    key: str | None = None
    """A key's id, name or alias."""
    principal: Principal | None = None
    """A token's id, `service` or `anonymous`."""
    action: ActionName | None = None
    digest: Data | None = None
    """Only requests to sign this digest."""
    since: Time | None = None
    """A date or an RFC 3339 time, which is included."""
    until: Time | None = None
    """Likewise, but not included."""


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
    """Oldest first. `next` is null on the last page. With filters, others may be short."""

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
    generation: int
    pruned_seq: int
    pruned_hash: str
    kept_hash: str
    seal_hash: str
    public_key: str
    signature: str


@router.get("")
async def read_audit(call: Call, query: Annotated[AuditQuery, Query()]) -> AuditReply:
    """Read the log, a page at a time. A record must pass every filter that is given."""
    digest = None if query.digest is None else query.digest.hex()
    wanted = Search(digest=digest, **query.model_dump(exclude={"key", "digest"}))
    page = await call.hsm.read_audit(call.caller, wanted, query.key)
    return AuditReply(
        [RecordReply(*record, link.hex()) for record, link in page.records], page.next
    )


@router.get("/head")
async def read_audit_head(call: Call) -> HeadReply:
    """The signed head. Keep it elsewhere, for `lutlock audit verify --head`."""
    return HeadReply(*(await call.hsm.status(call.caller, Action.READ_AUDIT_HEAD)).head)

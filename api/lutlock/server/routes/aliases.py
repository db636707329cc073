"""`/v1/aliases`."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from lutlock.server.lean_route import Call, LeanRoute
from lutlock.server.routes.fields import Input, PageSize
from lutlock_service.keys.alias import Alias
from lutlock_service.operations.aliases import DeleteAlias, SetAlias

router = APIRouter(prefix="/v1/aliases", tags=["aliases"], route_class=LeanRoute)


class SetAliasRequest(Input):
    key: str
    """The key's id or name, or an alias of it."""


class AliasesQuery(Input):
    after: str = Field(default="", pattern=r"^[A-Za-z0-9._/-]{0,257}$")
    """The `next` of the page before."""
    limit: PageSize = 100


@dataclass
class AliasReply:
    name: str
    key_id: str
    key_name: str | None
    created_at: str
    updated_at: str


@dataclass
class ChangedAliasReply(AliasReply):
    audit_seq: int


@dataclass
class AliasesReply:
    """By name; for a token that is limited by keys, by their names. `next` is null at the end."""

    aliases: list[AliasReply]
    next: str | None


def alias_reply(alias: Alias) -> AliasReply:
    assert alias.key_id is not None
    return AliasReply(alias.name, alias.key_id, alias.key_name, alias.created_at, alias.updated_at)


@router.put("/{name}")
async def set_alias(call: Call, name: str, body: SetAliasRequest) -> ChangedAliasReply:
    """Make an alias, or move it to another key. Requests that start afterwards use that key."""
    return await _change(call, SetAlias(name=name, key=body.key))


@router.delete("/{name}")
async def delete_alias(call: Call, name: str) -> ChangedAliasReply:
    """Delete an alias. Its key is not affected."""
    return await _change(call, DeleteAlias(name))


@router.get("")
async def list_aliases(call: Call, query: Annotated[AliasesQuery, Query()]) -> AliasesReply:
    """List aliases, a page at a time."""
    page = await call.hsm.list_aliases(call.caller, after=query.after, limit=query.limit)
    return AliasesReply([alias_reply(alias) for alias in page.rows], page.next)


async def _change(call: Call, operation: SetAlias | DeleteAlias) -> ChangedAliasReply:
    released = await call.hsm.pipeline.run(call.caller, operation)
    return ChangedAliasReply(**vars(alias_reply(released.result)), audit_seq=released.audit_seq)

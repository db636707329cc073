"""Aliases."""

from typing import Annotated, ClassVar

from pydantic import AfterValidator

from lutlock.server.kms import references
from lutlock.server.kms.fields import (
    Call,
    KeyId,
    KeyReference,
    Limit,
    Marker,
    Reply,
    Request,
    invalid_marker,
    paged,
    write_time,
)
from lutlock_service.access.actions import Action
from lutlock_service.keys import names
from lutlock_service.keys.alias import Alias
from lutlock_service.operations import aliases

AliasName = Annotated[str, AfterValidator(references.read_alias)]


class _SetAlias(Request):
    action = Action.SET_ALIAS
    exists: ClassVar[bool]

    alias_name: AliasName
    target_key_id: KeyId

    async def answer(self, call: Call) -> Reply:
        change = aliases.SetAlias(name=self.alias_name, key=self.target_key_id, exists=self.exists)
        await call.hsm.pipeline.run(call.caller, change)
        return {}


class CreateAlias(_SetAlias):
    exists = False


class UpdateAlias(_SetAlias):
    exists = True


class DeleteAlias(Request):
    action = Action.DELETE_ALIAS

    alias_name: AliasName

    async def answer(self, call: Call) -> Reply:
        await call.hsm.pipeline.run(call.caller, aliases.DeleteAlias(self.alias_name))
        return {}


class ListAliases(Request):
    action = Action.LIST_ALIASES

    key_id: KeyReference | None = None
    limit: Limit = 50
    marker: Marker = ""

    async def answer(self, call: Call) -> Reply:
        hsm, caller, _ = call
        if self.marker and not all(map(names.is_name, self.marker.split("/"))):
            raise invalid_marker()
        if self.key_id is None:
            page = await hsm.list_aliases(caller, after=self.marker, limit=self.limit)
        else:
            page = await hsm.list_aliases_of(
                caller, self.key_id, after=self.marker, limit=self.limit
            )
        return paged("Aliases", [_entry(call, alias) for alias in page.rows], page.next)


def _entry(call: Call, alias: Alias) -> Reply:
    name = references.write_alias(alias.name)
    return {
        "AliasName": name,
        "AliasArn": references.arn(call.region, name),
        "TargetKeyId": alias.key_id,
        "CreationDate": write_time(alias.created_at),
        "LastUpdatedDate": write_time(alias.updated_at),
    }

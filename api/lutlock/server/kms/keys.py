"""Making keys, and looking at them."""

import json
import secrets
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from lutlock.server.kms import metadata
from lutlock.server.kms.errors import AwsRefusal, unsupported
from lutlock.server.kms.fields import (
    Call,
    KeyReference,
    KeyRequest,
    Limit,
    Marker,
    Reply,
    Request,
    invalid_marker,
    paged,
    refused,
    write_blob,
)
from lutlock.server.routes.fields import Plain
from lutlock_service.access import policy
from lutlock_service.access.actions import Action
from lutlock_service.access.scope import Scope
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import names, public_formats
from lutlock_service.keys.key import Key, KeyState
from lutlock_service.operations import create_key

NAME_TAG = "lutlock:name"
"""CreateKey has no field for a name."""

_CURVES = {spec.name: curve for curve, spec in metadata.SPECS.items()}


class Tag(BaseModel):
    model_config = Request.model_config

    tag_key: Annotated[str, Field(min_length=1, max_length=128), Plain]
    tag_value: Annotated[str, Field(max_length=256), Plain]


class CreateKey(Request):
    action = Action.CREATE_KEY

    key_spec: str | None = None
    customer_master_key_spec: str | None = None
    key_usage: str = "ENCRYPT_DECRYPT"
    description: Annotated[str, Field(max_length=8192), Plain] = ""
    tags: list[Tag] = Field(default=[], max_length=50)
    origin: str = "AWS_KMS"
    policy: Annotated[
        None, refused("There are no key policies. Leave out Policy, and use tokens with scopes.")
    ] = None
    bypass_policy_lockout_safety_check: bool = False
    """Means nothing without a policy."""
    multi_region: Annotated[None, refused("There are no regions. Leave out MultiRegion.")] = None
    custom_key_store_id: Annotated[None, refused("Leave out CustomKeyStoreId.")] = None
    xks_key_id: Annotated[None, refused("Leave out XksKeyId.")] = None

    async def answer(self, call: Call) -> Reply:
        curve = self._curve()
        if self.key_usage not in metadata.USAGES:
            raise unsupported(f"KeyUsage must be {' or '.join(metadata.USAGES)}.")
        if self.origin != "AWS_KMS":
            raise unsupported("Leave out Origin. To import a key, use POST /v1/keys/import.")
        tags = {tag.tag_key: tag.tag_value for tag in self.tags}
        if len(tags) < len(self.tags):
            raise AwsRefusal("TagException", "Two tags have the same TagKey.")
        operation = create_key.CreateKey(
            curve=curve,
            name=tags[NAME_TAG] if NAME_TAG in tags else _name_within(call.caller.scope),
            usage=[metadata.USAGES[self.key_usage]],
            protection=None,
            exportable=False,
            description=self.description,
            tags=tags,
        )
        released = await call.hsm.pipeline.run(call.caller, operation)
        return {"KeyMetadata": metadata.describe(call, released.result)}

    def _curve(self) -> str:
        if self.key_spec and self.customer_master_key_spec:
            raise Refusal(Code.INVALID_REQUEST, "Send KeySpec or CustomerMasterKeySpec, not both.")
        if curve := _CURVES.get(self.key_spec or self.customer_master_key_spec or ""):
            return curve
        raise unsupported(f"KeySpec must be one of {', '.join(_CURVES)}.")


def _name_within(scope: Scope) -> str | None:
    """A key's name decides who can use it, so one is chosen only if there is no choice."""
    if scope.is_everything:
        return None
    if len(scope.prefixes) != 1:
        raise Refusal(
            Code.FORBIDDEN,
            f"The token is limited to some keys. Name this one, within them, by a tag {NAME_TAG}.",
        )
    return f"{scope.prefixes[0]}kms-{secrets.token_hex(8)}"


class DescribeKey(KeyRequest):
    action = Action.GET_KEY

    async def answer(self, call: Call) -> Reply:
        return {"KeyMetadata": metadata.describe(call, await _existing(call, self.key_id))}


class GetPublicKey(KeyRequest):
    action = Action.GET_PUBLIC_KEY

    async def answer(self, call: Call) -> Reply:
        key = await call.hsm.get_key(call.caller, self.key_id, self.action)
        policy.check_use(key, self.action)
        spki = bytes.fromhex(str(public_formats.write(key, public_formats.KeyFormat.DER, None)))
        return {
            "KeyId": call.key_arn(key.id),
            "PublicKey": write_blob(spki),
            **metadata.capabilities(key),
        }


class ListKeys(Request):
    action = Action.LIST_KEYS

    limit: Limit = 100
    marker: Marker = ""
    resource_owners: list[Literal["SELF", "OTHER_ACCOUNTS_VIA_RAM"]] = Field(
        default=["SELF"], min_length=1, max_length=2
    )

    async def answer(self, call: Call) -> Reply:
        if self.marker and not names.is_id(self.marker):
            raise invalid_marker()
        page = await call.hsm.list_keys(call.caller, after=self.marker, limit=self.limit)
        if "SELF" not in self.resource_owners:
            return paged("Keys", [], None)
        shown = filter(metadata.can_describe, page.rows)
        entries = [{"KeyId": key.id, "KeyArn": call.key_arn(key.id)} for key in shown]
        return paged("Keys", entries, page.next)


class ListResourceTags(Request):
    action = Action.GET_KEY

    key_id: KeyReference
    limit: Limit = 50
    marker: Marker = ""

    async def answer(self, call: Call) -> Reply:
        tags = json.loads((await _existing(call, self.key_id)).tags)
        entries = [{"TagKey": name, "TagValue": value} for name, value in tags.items()]
        if self.marker and self.marker not in map(str, range(len(entries))):
            raise invalid_marker()
        start = int(self.marker or 0)
        end = start + self.limit
        return paged("Tags", entries[start:end], str(end) if end < len(entries) else None)


async def _existing(call: Call, reference: str) -> Key:
    """At AWS, a deleted key leaves nothing behind."""
    key = await call.hsm.get_key(call.caller, reference)
    if key.state == KeyState.DESTROYED:
        raise policy.not_active(key.state)
    return key

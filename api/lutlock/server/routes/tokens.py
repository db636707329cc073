"""`/v1/tokens`."""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum, auto
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import FailFast, Field, StrictBool, StrictInt, StringConstraints

from lutlock.server.lean_route import Call, LeanRoute
from lutlock.server.routes.fields import Input, PageQuery, Plain, any_spelling
from lutlock_service.access import actions, kms_credentials, policy
from lutlock_service.access.actions import Action
from lutlock_service.access.tokens import Role, Token, TokenState
from lutlock_service.operations.tokens import CreateToken, ResumeToken, RevokeToken

MOST_PATTERNS = 100
LONGEST_TTL = 100 * 365 * 24 * 3600

router = APIRouter(prefix="/v1/tokens", tags=["tokens"], route_class=LeanRoute)


class CreateTokenRequest(Input):
    name: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=128), Plain
    ]
    """For people. It need not be unique."""
    role: Annotated[Role, any_spelling(Role)]
    keys: list[str] | None = Field(default=None, max_length=MOST_PATTERNS)
    """Keys' names, or prefixes that end in `*`. By default the maker's; `[]` is none."""
    actions: Annotated[list[Annotated[Action, any_spelling(Action)]], FailFast()] | None = None
    """By default, all that both the role and the maker allow."""
    ttl_seconds: StrictInt | None = Field(default=None, ge=1, le=LONGEST_TTL)
    """By default it expires with its maker, if that ever does."""
    kms: StrictBool = False
    """Whether it also gets credentials for the AWS KMS API, at `POST /`."""

    def operation(self) -> CreateToken:
        lifetime = None if self.ttl_seconds is None else timedelta(seconds=self.ttl_seconds)
        return CreateToken(
            name=self.name,
            role=self.role,
            keys=self.keys,
            actions=self.actions,
            lifetime=lifetime,
            kms=self.kms,
        )


class Standing(StrEnum):
    ACTIVE = auto()
    EXPIRED = auto()
    SUSPENDED = auto()
    REVOKED = auto()


@dataclass
class TokenReply:
    """`actions` is all that it may do. `created_by` is the id of the token that made it."""

    id: str
    name: str
    role: Role
    keys: list[str]
    actions: list[Action]
    state: Standing
    created_at: str
    created_by: str | None
    expires_at: str | None
    access_key_id: str | None


@dataclass
class ChangedTokenReply(TokenReply):
    audit_seq: int


@dataclass
class NewTokenReply(ChangedTokenReply):
    """`token` is never shown again, nor is `secret_access_key`, which is null without `kms`."""

    token: str
    secret_access_key: str | None


@dataclass
class TokensReply:
    """Oldest first. `next` is null on the last page."""

    tokens: list[TokenReply]
    next: str | None


def token_reply(token: Token) -> TokenReply:
    expired = token.state != TokenState.REVOKED and policy.has_expired(token)
    return TokenReply(
        id=token.id,
        name=token.name,
        role=Role(token.role),
        keys=token.scope.split(),
        actions=sorted(actions.of(token)),
        state=Standing.EXPIRED if expired else Standing(token.state),
        created_at=token.created_at,
        created_by=token.created_by,
        expires_at=token.expires_at,
        access_key_id=kms_credentials.access_key_id(token),
    )


@router.post("", status_code=201)
async def create_token(call: Call, body: CreateTokenRequest) -> NewTokenReply:
    """Make a token. It can reach no further than the one that makes it."""
    issued, *_, audit_seq = await call.hsm.pipeline.run(call.caller, body.operation())
    return NewTokenReply(
        **vars(token_reply(issued.token)),
        audit_seq=audit_seq,
        token=issued.secret,
        secret_access_key=issued.secret_access_key,
    )


@router.get("")
async def list_tokens(call: Call, query: Annotated[PageQuery, Query()]) -> TokensReply:
    """List the tokens whose keys are within the caller's, a page at a time."""
    page = await call.hsm.list_tokens(call.caller, after=str(query.after or ""), limit=query.limit)
    return TokensReply([token_reply(token) for token in page.rows], page.next)


@router.delete("/{id}")
async def revoke_token(call: Call, id: str) -> ChangedTokenReply:  # noqa: A002
    """Revoke a token for good. That holds on every worker and replica once this returns."""
    return await _change(call, RevokeToken(id))


@router.post("/{id}/resume")
async def resume_token(call: Call, id: str) -> ChangedTokenReply:  # noqa: A002
    """Let a token work again that was suspended when the store was restored from a backup."""
    return await _change(call, ResumeToken(id))


async def _change(call: Call, operation: RevokeToken | ResumeToken) -> ChangedTokenReply:
    released = await call.hsm.pipeline.run(call.caller, operation)
    return ChangedTokenReply(**vars(token_reply(released.result)), audit_seq=released.audit_seq)

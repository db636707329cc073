"""Makes, revokes and resumes tokens."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from lutlock_service import clock
from lutlock_service.access import actions, kms_credentials, policy, scope, summary, tokens
from lutlock_service.access.actions import Action
from lutlock_service.access.scope import Scope
from lutlock_service.access.tokens import Role, Token, TokenState
from lutlock_service.errors import Code, Refusal
from lutlock_service.identifiers import new_id
from lutlock_service.keys import names
from lutlock_service.operations.attempt import Attempt


class Issued(NamedTuple):
    token: Token
    secret: str
    secret_access_key: str | None


@dataclass(kw_only=True)
class CreateToken:
    """A limit that is not given is the maker's own."""

    name: str
    role: Role
    keys: Collection[str] | None = None
    actions: Collection[Action] | None = None
    lifetime: timedelta | None = None
    kms: bool = False
    action = Action.CREATE_TOKEN

    async def perform(self, attempt: Attempt) -> Issued:
        maker, secret = attempt.token, tokens.new_secret()
        token = Token(
            id=new_id(),
            name=self.name,
            role=self.role,
            state=TokenState.ACTIVE,
            created_at=clock.now(),
            digest=tokens.digest_of(secret),
            scope=maker.scope if self.keys is None else str(Scope.read(self.keys)),
            expires_at=maker.expires_at if self.lifetime is None else clock.after(self.lifetime),
            created_by=maker.id,
        )
        token = token._replace(actions=self._actions(maker, actions.of(token)))
        policy.check_grant(maker, token)
        secret_access_key = None
        if self.kms:
            token, secret_access_key = kms_credentials.issue(token, attempt.wrapper)
        attempt.row, attempt.detail = token, summary.of(token)
        return Issued(token, secret, secret_access_key)

    def _actions(self, maker: Token, possible: frozenset[Action]) -> str | None:
        if self.actions is None:
            inherited = " ".join(sorted(possible & actions.of(maker)))
            return None if maker.actions is None else inherited
        if useless := set(self.actions) - possible:
            raise Refusal(
                Code.INVALID_REQUEST,
                f"The role {self.role}, with those keys, does not allow "
                f"{', '.join(sorted(useless))}. Leave that out of actions.",
            )
        return " ".join(sorted(set(self.actions)))


@dataclass
class RevokeToken:
    """For good. The tokens that it made are not affected."""

    id: str
    action = Action.REVOKE_TOKEN

    async def perform(self, attempt: Attempt) -> Token:
        token = await _find(attempt, self.id)
        if token.role == Role.ADMIN and not actions.of(token) <= actions.of(attempt.token):
            raise Refusal(Code.FORBIDDEN, "A token cannot revoke an admin with more actions.")
        return _put_in_state(attempt, token, TokenState.REVOKED)


@dataclass
class ResumeToken:
    """Ends the suspension that a restore imposed."""

    id: str
    action = Action.RESUME_TOKEN

    async def perform(self, attempt: Attempt) -> Token:
        token = await _find(attempt, self.id)
        if token.state == TokenState.REVOKED:
            raise Refusal(Code.TOKEN_REVOKED, "That token is revoked for good. Make a new one.")
        policy.check_grant(attempt.token, token)
        return _put_in_state(attempt, token, TokenState.ACTIVE)


async def _find(attempt: Attempt, token_id: str) -> Token:
    token_id = names.read_reference(token_id)
    token = await attempt.reader.find(Token, "id", token_id) if names.is_id(token_id) else None
    if token is None or not scope.stored(attempt.token.scope).includes(scope.stored(token.scope)):
        raise Refusal(Code.TOKEN_NOT_FOUND, "No token has that id. GET /v1/tokens lists them.")
    attempt.detail = f"token={token.id}"
    return token


def _put_in_state(attempt: Attempt, token: Token, state: TokenState) -> Token:
    changed = token._replace(state=state)
    if changed != token:
        attempt.row = changed
    return changed

"""Who may do what. These rules do no I/O.

They are applied before a request's work, and again under the write lock if any row has changed
since. Each allows what it knows and refuses all else. Of a token, only the state ever changes.
"""

from lutlock_service import clock
from lutlock_service.access import actions, scope
from lutlock_service.access.actions import Action
from lutlock_service.access.tokens import Role, Token, TokenState
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys.key import Key, KeyState, Usage

_USAGE_NEEDED: dict[str, Usage] = {
    Action.ECDH: Usage.ECDH,
    Action.SIGN: Usage.SIGN,
    Action.VERIFY: Usage.SIGN,
    Action.DECRYPT: Usage.DECRYPT,
}

_IN_USE = (KeyState.ACTIVE,)
_KEPT = (KeyState.ACTIVE, KeyState.DISABLED)
_STATES_ALLOWED: dict[str, tuple[KeyState, ...]] = {
    Action.DISABLE_KEY: _KEPT,
    Action.ENABLE_KEY: _KEPT,
    Action.SET_ALIAS: _KEPT,
    Action.MOVE_KEY: _KEPT,
    Action.DELETE_KEY: (*_KEPT, KeyState.PENDING_DELETION),
    Action.RESTORE_KEY: (*_KEPT, KeyState.PENDING_DELETION),
}
"""Every other action needs an active key."""

_WAY_BACK: dict[str, str] = {
    KeyState.DISABLED: "An admin can enable it.",
    KeyState.PENDING_DELETION: "An admin can still restore it.",
}


def is_valid(token: Token) -> bool:
    return token.state == TokenState.ACTIVE and not has_expired(token)


def has_expired(token: Token) -> bool:
    return token.expires_at is not None and token.expires_at <= clock.now()


def is_unlimited(token: Token) -> bool:
    """Whether it can do everything, for ever. A store keeps at least one such token."""
    limits = (token.role, token.state, token.scope, token.actions, token.expires_at)
    return limits == (Role.ADMIN, TokenState.ACTIVE, scope.EVERYTHING, None, None)


def check_token(token: Token | None) -> Token:
    if token is None or not is_valid(token):
        raise Refusal(
            Code.UNAUTHENTICATED,
            "The token is missing, unknown, expired, suspended or revoked. Send Authorization: "
            "Bearer TOKEN.",
        )
    return token


def check_action(token: Token, action: Action) -> None:
    if action in actions.of(token):
        return
    if action not in actions.OF_ROLE.get(token.role, ()):
        cause = f"The role {token.role} does not allow {action}"
    elif action in actions.ON_EVERY_KEY and token.scope != scope.EVERYTHING:
        cause = f"{action} concerns every key, and the token is limited to some"
    else:
        cause = f"The token's actions do not include {action}"
    raise Refusal(Code.FORBIDDEN, f"{cause}. Use a token that allows it.")


def can_see(token: Token, key_name: str | None) -> bool:
    return token.scope == scope.EVERYTHING or scope.stored(token.scope).covers(key_name)


def check_new_name(token: Token, name: str | None) -> None:
    """Comes before any look at the store, so that it shows nothing of what is there."""
    if not can_see(token, name):
        raise Refusal(Code.FORBIDDEN, "Choose a name that is within the token's keys.")


def check_found(token: Token, key: Key | None) -> Key:
    if key is None or not can_see(token, key.name):
        raise Refusal(
            Code.KEY_NOT_FOUND,
            "No key has that id, name or alias. GET /v1/keys lists those that the token can see.",
        )
    return key


def check_use(key: Key, action: str) -> None:
    if key.state not in _STATES_ALLOWED.get(action, _IN_USE):
        raise not_active(key.state)
    if action in _USAGE_NEEDED:
        check_usage(key, _USAGE_NEEDED[action])


def not_active(state: str) -> Refusal:
    advice = _WAY_BACK.get(state, "That cannot be undone.")
    return Refusal(Code.KEY_NOT_ACTIVE, f"The key is {state.replace('_', ' ')}. {advice}")


def check_usage(key: Key, needed: Usage, consequence: str = "") -> None:
    if needed not in key.usage.split():
        raise Refusal(
            Code.USAGE_FORBIDDEN,
            f"The key's usage ({key.usage}) does not include {needed}. {consequence}"
            "Use a key whose usage does.",
        )


def check_grant(giver: Token, given: Token) -> None:
    """No token can bring into use one that reaches further than itself."""
    if not scope.stored(giver.scope).includes(scope.stored(given.scope)):
        excess = "keys that it cannot see"
    elif extra := actions.of(given) - actions.of(giver):
        excess = f"actions that it lacks ({', '.join(sorted(extra))})"
    elif giver.actions is not None and given.actions is None:
        excess = "a whole role while its own actions are limited"
    elif giver.expires_at and (given.expires_at is None or given.expires_at > giver.expires_at):
        excess = f"time beyond its own expiry, {giver.expires_at}"
    else:
        return
    raise Refusal(Code.FORBIDDEN, f"A token cannot grant {excess}.")

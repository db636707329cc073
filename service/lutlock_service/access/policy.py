"""Who may do what. These rules do no I/O.

They are applied before a request's work, and again under the write lock if a key or a token has
changed since. Each allows what it knows and refuses all else.
"""

from enum import StrEnum, auto

from lutlock_service.access.tokens import Role, Token, TokenState
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys.key import Key, KeyState, Usage


class Action(StrEnum):
    """What a caller asks for, as the audit log names it."""

    CREATE_KEY = auto()
    IMPORT_KEY = auto()
    LIST_KEYS = auto()
    GET_KEY = auto()
    GET_PUBLIC_KEY = auto()
    ECDH = auto()
    ONE_TIME_ECDH = auto()
    SIGN = auto()
    VERIFY = auto()
    DECRYPT = auto()
    BATCH = auto()
    READ_AUDIT = auto()
    READ_AUDIT_HEAD = auto()
    READ_STATUS = auto()


_USAGE_NEEDED: dict[str, Usage] = {
    Action.ECDH: Usage.ECDH,
    Action.SIGN: Usage.SIGN,
    Action.VERIFY: Usage.SIGN,
    Action.DECRYPT: Usage.DECRYPT,
}


def check_token(token: Token | None) -> Token:
    if token is None or token.state != TokenState.ACTIVE or token.role != Role.ADMIN:
        raise Refusal(
            Code.UNAUTHENTICATED,
            "The token is missing, unknown or revoked. Send Authorization: Bearer TOKEN.",
        )
    return token


def check_found(key: Key | None) -> Key:
    if key is None:
        raise Refusal(
            Code.KEY_NOT_FOUND, "No key has that id or name. GET /v1/keys lists those that exist."
        )
    return key


def check_use(key: Key, action: str) -> None:
    if key.state != KeyState.ACTIVE:
        raise Refusal(Code.KEY_NOT_ACTIVE, f"The key is {key.state}.")
    check_usage(key, _USAGE_NEEDED[action])


def check_usage(key: Key, needed: Usage, consequence: str = "") -> None:
    if needed not in key.usage.split():
        raise Refusal(
            Code.USAGE_FORBIDDEN,
            f"The key's usage ({key.usage}) does not include {needed}. {consequence}"
            "Use a key whose usage does.",
        )

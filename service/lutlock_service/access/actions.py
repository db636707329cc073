"""What can be asked for, and which role may ask."""

from enum import StrEnum, auto
from functools import lru_cache

from lutlock_service.access.scope import EVERYTHING
from lutlock_service.access.tokens import Role, Token


class Action(StrEnum):
    """Named as in the audit log, in a token's `actions` and in the OpenAPI document."""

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
    DISABLE_KEY = auto()
    ENABLE_KEY = auto()
    DELETE_KEY = auto()
    RESTORE_KEY = auto()
    EXPORT_KEY = auto()
    MOVE_KEY = auto()
    SET_ALIAS = auto()
    DELETE_ALIAS = auto()
    LIST_ALIASES = auto()
    CREATE_TOKEN = auto()
    REVOKE_TOKEN = auto()
    RESUME_TOKEN = auto()
    LIST_TOKENS = auto()
    READ_AUDIT = auto()
    READ_AUDIT_HEAD = auto()
    READ_STATUS = auto()
    SEAL = auto()
    ZEROISE_DEVICE = auto()


_LOOKING = frozenset(
    {
        Action.LIST_KEYS,
        Action.GET_KEY,
        Action.GET_PUBLIC_KEY,
        Action.LIST_ALIASES,
        Action.READ_STATUS,
    }
)
_BATCHED = frozenset({Action.CREATE_KEY, Action.ECDH, Action.SIGN})
_USING = _BATCHED | {
    Action.IMPORT_KEY,
    Action.ONE_TIME_ECDH,
    Action.VERIFY,
    Action.DECRYPT,
    Action.BATCH,
}
_AUDITING = frozenset({Action.READ_AUDIT, Action.READ_AUDIT_HEAD, Action.LIST_TOKENS})

OF_ROLE: dict[str, frozenset[Action]] = {
    Role.ADMIN: frozenset(Action),
    Role.USER: _LOOKING | _USING,
    Role.AUDITOR: _LOOKING | _AUDITING,
}

ON_EVERY_KEY = frozenset({Action.READ_AUDIT, Action.SEAL, Action.ZEROISE_DEVICE})
"""These show or affect all keys at once, so they need the scope `*`."""


def of(token: Token) -> frozenset[Action]:
    return _granted(token.role, token.actions, token.scope == EVERYTHING)


@lru_cache(maxsize=1024)
def _granted(role: str, listed: str | None, sees_every_key: bool) -> frozenset[Action]:
    actions = OF_ROLE.get(role, frozenset())
    if listed is not None:
        actions = frozenset(action for action in actions if action in listed.split())
    if actions & _BATCHED:  # A batch is only a wrapper: each operation in it is checked by itself.
        actions |= {Action.BATCH}
    return actions if sees_every_key else actions - ON_EVERY_KEY

"""A new token as its audit record describes it."""

import json

from lutlock_service.access import kms_credentials
from lutlock_service.access.tokens import Token


def of(token: Token) -> str:
    limits = {
        "keys": token.scope,
        "actions": token.actions,
        "expires_at": token.expires_at,
        "access_key_id": kms_credentials.access_key_id(token),
    }
    given = (
        f"{name}={text.replace(' ', ',')}" for name, text in limits.items() if text is not None
    )
    return " ".join((f"name={json.dumps(token.name)}", f"role={token.role}", *given))

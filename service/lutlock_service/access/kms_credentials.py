"""A token's second form, for AWS clients: an access key id and a secret access key.

Checking a signature takes the secret itself, so unlike a bearer token it cannot be stored as a
digest. It is kept as a private key is: encrypted under the master key, and bound to its row.
"""

import re
import secrets
from uuid import UUID

from lutlock_service.access.tokens import Token
from lutlock_service.seal import Wrapper

_ID_PREFIX = "LUTLOCK1"
_ID = re.compile(f"{_ID_PREFIX}([0-9A-F]{{32}})")


def issue(token: Token, wrapper: Wrapper) -> tuple[Token, str]:
    """The token with a new secret access key, and that key."""
    secret = f"lutlock1kms_{secrets.token_hex(32)}"
    token = token._replace(wrapped_kms_secret=wrapper.wrap(secret.encode(), _context(token)).hex())
    return token, secret


def reveal_secret(token: Token, wrapper: Wrapper) -> str:
    assert token.wrapped_kms_secret is not None
    return wrapper.unwrap(bytes.fromhex(token.wrapped_kms_secret), _context(token)).decode()


def access_key_id(token: Token) -> str | None:
    """The token's id in the letters that AWS allows. It is no secret."""
    return _ID_PREFIX + UUID(token.id).hex.upper() if token.wrapped_kms_secret else None


def token_id(access_key_id: str) -> str | None:
    match = _ID.fullmatch(access_key_id)
    return str(UUID(match[1])) if match else None


def _context(token: Token) -> bytes:
    return f"lutlock kms secret {token.id}".encode()

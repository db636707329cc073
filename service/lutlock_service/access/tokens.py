"""Bearer tokens. The store holds only a digest of each."""

import hashlib
import secrets
from enum import StrEnum, auto
from typing import NamedTuple

PREFIX = "lutlock1_"
"""Gives the format's version, and lets secret scanners recognise a token."""


class Role(StrEnum):
    ADMIN = auto()
    USER = auto()
    AUDITOR = auto()


class TokenState(StrEnum):
    ACTIVE = auto()
    SUSPENDED = auto()
    """By a restore, since the backup cannot know of later revocations. An admin may resume it."""
    REVOKED = auto()


class Token(NamedTuple):
    """A row of `tokens`, exactly as it is stored and authenticated."""

    id: str
    name: str
    role: str
    state: str
    created_at: str
    digest: str
    scope: str = "*"
    """The keys that it can see: names and prefixes ending in `*`, separated by blanks."""
    actions: str | None = None
    """`Action` values, separated by blanks. None is whatever the role allows."""
    expires_at: str | None = None
    created_by: str | None = None
    """The id of the token that made it."""
    wrapped_kms_secret: str | None = None
    """If it may also call the AWS KMS front: see `kms_credentials`."""
    seq: int = 0
    """The audit record of its last change; 0 until it has been committed."""
    version: int = 1


def new_secret() -> str:
    return PREFIX + secrets.token_hex(32)


def digest_of(secret: str) -> str:
    """With 256 random bits there is nothing to guess, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()

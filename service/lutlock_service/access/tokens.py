"""Bearer tokens. The store holds only a digest of each."""

import hashlib
import secrets
from enum import StrEnum, auto
from typing import NamedTuple

PREFIX = "lutlock1_"
"""Gives the format's version, and lets secret scanners recognise a token."""


class Role(StrEnum):
    ADMIN = auto()


class TokenState(StrEnum):
    ACTIVE = auto()
    REVOKED = auto()


class Token(NamedTuple):
    """A row of `tokens`, exactly as it is stored and authenticated."""

    id: str
    name: str
    role: str
    state: str
    created_at: str
    digest: str
    seq: int = 0
    """The audit record of its last change; 0 until it has been committed."""
    version: int = 1


def new_secret() -> str:
    return PREFIX + secrets.token_hex(32)


def digest_of(secret: str) -> str:
    """With 256 random bits there is nothing to guess, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()

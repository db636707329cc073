"""What is handed to the log, and what comes back once it is durable."""

from enum import StrEnum, auto
from typing import NamedTuple

from lutlock_service.errors import Refusal
from lutlock_service.store.rows import Row

OK = "ok"

SERVICE = "service"
ANONYMOUS = "anonymous"
"""The two principals that are not the id of a token."""


class Event(StrEnum):
    """Actions that no caller asked for."""

    DESTROY_KEY = auto()
    START = auto()
    STOP = auto()
    AUTHENTICATE = auto()
    DEVICE_UP = auto()
    DEVICE_DOWN = auto()
    ENROL_DEVICE = auto()
    EXPOSE_KEY = auto()
    AUDIT_INTERRUPTED = auto()
    UNSEAL = auto()
    REKEY = auto()
    PRUNE = auto()
    RESTORE = auto()
    SALVAGE = auto()
    SUSPEND_TOKEN = auto()
    SUSPEND_DELETION = auto()


class Entry(NamedTuple):
    """A record that has no place in the chain yet. It holds no secret, nor a hash of one."""

    action: str
    principal: str = SERVICE
    outcome: str = OK
    key_id: str | None = None
    backend: str | None = None
    request_id: str | None = None
    input: str | None = None
    detail: str | None = None

    epoch: int | None = None
    """The epoch under which a caller was authorised."""
    protection: str | None = None
    """If that authorisation rested on the row of `key_id`, the protection that it had there."""
    alias: str | None = None
    """The alias through which that key was found."""
    row: Row | None = None
    """To be stored in the same transaction: a new row, or a changed copy of a stored one."""


class Receipt(NamedTuple):
    seq: int
    epoch: int
    refusal: Refusal | None
    """Set if the commit overruled the entry. The record then says so, and nothing is released."""

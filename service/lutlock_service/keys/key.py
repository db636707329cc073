"""A stored key."""

from enum import StrEnum, auto
from typing import NamedTuple

from lutlock_service.seal import Wrapper


class Usage(StrEnum):
    ECDH = auto()
    SIGN = auto()
    DECRYPT = auto()


class Protection(StrEnum):
    HOST = auto()
    DEVICE = auto()


class Origin(StrEnum):
    GENERATED = auto()
    """Drawn from the host's random number generator."""
    IMPORTED = auto()


class KeyState(StrEnum):
    ACTIVE = auto()
    DISABLED = auto()
    PENDING_DELETION = auto()
    DESTROYED = auto()
    """The scalar is gone. The row stays, so that its name and its id are never another key's."""


class Key(NamedTuple):
    """A row of `keys`, exactly as it is stored and authenticated. Binary values are hex."""

    id: str
    name: str | None
    curve: str
    usage: str
    """`Usage` values, separated by blanks."""
    protection: str
    exportable: bool
    origin: str
    state: str
    created_at: str
    public_key: str
    wrapped_scalar: str = ""
    twin_mark: str | None = None
    random_nonces: bool = False
    """`twins` sets this and the mark."""
    description: str = ""
    tags: str = "{}"
    """A JSON object of strings."""
    delete_at: str | None = None
    restores_to: str | None = None
    """The state before deletion was asked for. This and `delete_at` are set while it is pending."""
    seq: int = 0
    """The audit record of its last change; 0 until it has been committed."""
    version: int = 1

    def holding(self, scalar: bytes, wrapper: Wrapper) -> "Key":
        return self._replace(wrapped_scalar=wrapper.wrap(scalar, self._context()).hex())

    def reveal_scalar(self, wrapper: Wrapper) -> bytes:
        """The only way from a stored key to its secret."""
        return wrapper.unwrap(bytes.fromhex(self.wrapped_scalar), self._context())

    def is_due(self, now: str) -> bool:
        """Whether it is to be destroyed."""
        pending = self.state == KeyState.PENDING_DELETION
        return pending and self.delete_at is not None and self.delete_at <= now

    def _context(self) -> bytes:
        return f"lutlock key {self.id} {self.curve} {self.public_key}".encode()

"""A stored key."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

from lutlock_driver import keys as blobs
from lutlock_driver.keys import DeviceKey, HostKey
from lutlock_service.keys import curves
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
    DEVICE = auto()
    """Made in a board, and never opened outside one."""
    SIMULATOR = auto()
    """Made in a simulated device, or open to one. That is a host's memory."""


class KeyState(StrEnum):
    ACTIVE = auto()
    DISABLED = auto()
    PENDING_DELETION = auto()
    DESTROYED = auto()
    """The scalar is gone. The row stays, so that its name and its id are never another key's."""


@dataclass(frozen=True)
class HeldKey(DeviceKey):
    """A blob, and where it may be sent."""

    holder: bytes
    device_born: bool


_ANY_USAGE = blobs.Usage.ECDH | blobs.Usage.SIGN
_ANY_USAGE_AS_TWIN = _ANY_USAGE | blobs.Usage.RANDOM_NONCES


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
    """Under the master key: a host key's scalar, or a device key's blob."""
    device: str | None = None
    """For a device key, the identity of the devices that can open it."""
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

    def holding(self, secret: bytes, wrapper: Wrapper) -> Key:
        return self._replace(
            wrapped_scalar=wrapper.wrap(secret, self._context(self.protection)).hex()
        )

    def reveal(self, wrapper: Wrapper) -> HostKey | HeldKey:
        """The key as a backend takes it."""
        if self.device is None:
            usage = _ANY_USAGE_AS_TWIN if self.random_nonces else _ANY_USAGE
            return HostKey(curves.BY_NAME[self.curve], self.reveal_scalar(wrapper), usage)
        blob = self._unwrap(wrapper, Protection.DEVICE)
        return HeldKey(blob, bytes.fromhex(self.device), self.origin == Origin.DEVICE)

    def reveal_scalar(self, wrapper: Wrapper) -> bytes:
        """The only way from a stored key to its secret. It fails for a device key."""
        return self._unwrap(wrapper, Protection.HOST)

    def is_due(self, now: str) -> bool:
        """Whether it is to be destroyed."""
        pending = self.state == KeyState.PENDING_DELETION
        return pending and self.delete_at is not None and self.delete_at <= now

    def _unwrap(self, wrapper: Wrapper, protection: str) -> bytes:
        return wrapper.unwrap(bytes.fromhex(self.wrapped_scalar), self._context(protection))

    def _context(self, protection: str) -> bytes:
        return f"lutlock {protection} key {self.id} {self.curve} {self.public_key}".encode()

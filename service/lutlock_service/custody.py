"""What a worker needs from the one process that owns the seal, the log and the devices."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Protocol

from lutlock_service.audit.chain import Head
from lutlock_service.audit.entry import Entry, Receipt
from lutlock_service.backends.jobs import BackendName, DeviceJob
from lutlock_service.keys.protection import ProtectionRule
from lutlock_service.seal import StoreKeys
from lutlock_service.store.database import Location


@dataclass(frozen=True)
class Admission:
    """What a worker starts with. It travels over the socket, never in arguments or variables."""

    database: Location
    keys: StoreKeys
    has_devices: bool
    allow_p192: bool
    protection_rule: ProtectionRule


class DeviceState(StrEnum):
    IN_SERVICE = auto()
    OUT_OF_SERVICE = auto()
    NOT_ALLOWED = auto()
    """Working, but simulated, and the operator has not allowed that."""
    NOT_ENROLLED = auto()
    WRONG_DEVICE = auto()
    """Not the one that its port is pinned to."""


@dataclass
class DeviceCounters:
    """Jobs since the server started. One that failed or overflowed may have finished elsewhere."""

    completed: int = 0
    failed: int = 0
    overflowed: int = 0


@dataclass(frozen=True)
class DeviceStatus:
    """`identity` is null unless a provisioned device is answering."""

    url: str
    state: DeviceState
    reason: str | None
    backend: BackendName | None
    profile: str | None
    curves: list[str]
    identity: str | None
    takes_device_keys: bool
    queued: int
    counters: DeviceCounters


class SealState(StrEnum):
    SEALED = auto()
    UNSEALED = auto()


@dataclass(frozen=True)
class SealStatus:
    """Of this replica. `threshold` and `shares` are null for a store with a key file."""

    state: SealState
    threshold: int | None
    shares: int | None
    entered: int


@dataclass(frozen=True)
class Status:
    devices: list[DeviceStatus]
    seal: SealStatus
    head: Head
    audit_writable: bool


class Custody(Protocol):
    async def admit(self) -> Admission:
        """Raises a `Refusal` while sealed."""

    async def until_sealed(self) -> None: ...

    async def check_open(self, to_write: bool = False) -> None:
        """Raises a `Refusal` while sealed, or if the store can no longer be believed."""

    def commit(self, entries: Sequence[Entry]) -> Awaitable[list[Receipt]]:
        """Resolves once the entries are on disk. Otherwise raises a `Refusal`."""

    async def epoch(self) -> int:
        """The newest that the log has shown."""

    async def compute[T](self, job: DeviceJob[T], can_fall_back: bool) -> tuple[T, BackendName]:
        """Runs the job on a device. Raises a `Refusal` if none can."""

    async def zeroise(self, url: str) -> None: ...

    async def status(self) -> Status: ...

    async def seal(self) -> SealStatus: ...

    async def unseal(self, material: str | None) -> SealStatus:
        """Takes the unseal key or shares. With None, it only tells how far that has come."""

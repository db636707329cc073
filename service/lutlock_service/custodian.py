"""Owns what must have one owner: the seal, the pen of the audit log, and the devices' ports."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager

from sqlalchemy.exc import SQLAlchemyError

from lutlock_service.audit import scribe
from lutlock_service.audit.desk import Desk
from lutlock_service.audit.entry import Entry, Event, Receipt
from lutlock_service.audit.log import AuditLog
from lutlock_service.backends.jobs import BackendName, DeviceJob
from lutlock_service.custody import Admission, SealState, SealStatus, Status
from lutlock_service.data_directory import DataDirectory
from lutlock_service.devices.doorkeeper import Doorkeeper, Simulators
from lutlock_service.devices.pool import Pool
from lutlock_service.devices.slot import Slot
from lutlock_service.errors import Code, Refusal, SetupError, audit_unavailable, sealed
from lutlock_service.keyhole import Keyhole
from lutlock_service.keys.protection import ProtectionRule
from lutlock_service.seal import MasterKey, StoreKeys
from lutlock_service.store import database

_STORE_ERRORS = (SQLAlchemyError, TimeoutError)

logger = logging.getLogger(__name__)


class Custodian:
    def __init__(
        self,
        directory: DataDirectory,
        slots: Sequence[Slot],
        *,
        simulators: Simulators = Simulators.REFUSE,
        allow_p192: bool = False,
        protection_rule: ProtectionRule = ProtectionRule.HOST,
    ) -> None:
        self._keyhole = Keyhole(directory)
        self._directory = directory
        self._pool = Pool(slots, directory.path)
        self._simulators = simulators
        self._protection_rule = protection_rule
        self._tasks = asyncio.TaskGroup()
        self._allow_p192 = allow_p192
        self._log = AuditLog(directory.database)
        self._desk = Desk(self._write)
        self._keys: StoreKeys | None = None
        self._sealed = asyncio.Event()
        self._sealed.set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Custodian]:
        """Enters once each device has been tried, so that first requests do not miss it.

        A store with a key file is unsealed first, or this raises `SetupError`.
        """
        try:
            master = await self._start()
            async with self._tasks:
                watching = self._tasks.create_task(self._log.watch())
                if master is not None:
                    await self._open_devices(master)
                del master  # This frame outlasts a seal.
                yield self
                watching.cancel()
                await self._pool.close()
        finally:
            self._keyhole.close()
            self._log.note(Event.STOP)
            await self._log.close()

    async def admit(self) -> Admission:
        if self._keys is None:
            raise sealed()
        return Admission(
            self._directory.database,
            self._keys,
            bool(self._pool.slots),
            self._allow_p192,
            self._protection_rule,
        )

    async def until_sealed(self) -> None:
        await self._sealed.wait()

    async def check_open(self, to_write: bool = False) -> None:
        if self._keys is None:
            raise sealed()
        if self._log.damaged or (to_write and not self._log.writable):
            raise audit_unavailable()

    async def commit(self, entries: Sequence[Entry]) -> list[Receipt]:
        return await self._log.commit(entries)

    def take_entries(self, end: socket.socket) -> None:
        """From a worker's `Courier`, until it has gone."""
        self._log.scribe.start(self._desk.attend(end))

    async def report_stall(self) -> None:
        self._log.fail(scribe.too_slow())

    async def epoch(self) -> int:
        return self._log.head.epoch if self._log.head else 0

    async def compute[T](self, job: DeviceJob[T], can_fall_back: bool) -> tuple[T, BackendName]:
        await self.check_open()
        return await self._pool.compute(job, can_fall_back=can_fall_back)

    async def zeroise(self, url: str) -> None:
        await self._pool.zeroise(url)

    async def status(self) -> Status:
        await self._log.refresh()
        await self.check_open()
        assert self._log.head is not None
        slots = [slot.status() for slot in self._pool.slots]
        return Status(slots, self._seal_status(), self._log.head, self._log.writable)

    async def seal(self) -> SealStatus:
        self._keys = None
        self._log.seal()
        self._sealed.set()
        await self._pool.close()
        logger.warning("Sealed by an admin")
        return self._seal_status()

    async def unseal(self, material: str | None) -> SealStatus:
        if self._keys is None:
            with _refusing(Code.STORE_UNAVAILABLE):
                await self._keyhole.follow_rekey()
        if self._keys is None and material is not None:
            master = self._keyhole.offer(material)
            if master is not None:
                with _refusing(Code.AUDIT_UNAVAILABLE):
                    await self._open(master)
                self._log.note(Event.UNSEAL, f"refused={self._keyhole.refused}")
                self._keyhole.refused = 0
                logger.info("Unsealed")
                await self._open_devices(master)
        return self._seal_status()

    def _write(self, entries: Sequence[Entry], sent: float) -> list[Receipt]:
        return self._log.write(entries)

    async def _start(self) -> MasterKey | None:
        self._log.note(Event.START)
        seal = self._keyhole.seal
        if seal.threshold is not None:
            logger.warning("Sealed until `lutlock unseal` has been given %d shares", seal.threshold)
            return None
        master = self._directory.unseal(seal)
        try:
            await self._open(master)
        except _STORE_ERRORS as error:
            raise SetupError(f"Cannot use the store: {database.cause(error)}.") from None
        return master

    async def _open(self, master: MasterKey) -> None:
        await self._log.unseal(master)
        self._keys = master.store_keys()
        self._keyhole.forget_shares()
        self._sealed.clear()

    async def _open_devices(self, master: MasterKey) -> None:
        doorkeeper = Doorkeeper(master, self._log, self._simulators)
        await self._pool.open(self._tasks, doorkeeper, self._log.note)

    def _seal_status(self) -> SealStatus:
        state = SealState.SEALED if self._keys is None else SealState.UNSEALED
        seal = self._keyhole.seal
        return SealStatus(state, seal.threshold, seal.share_count, self._keyhole.entered)


@contextmanager
def _refusing(code: Code) -> Iterator[None]:
    """The caller has no token, so the cause goes to the server's log alone."""
    try:
        yield
    except (*_STORE_ERRORS, SetupError) as error:
        logger.error("Cannot unseal: %s", database.cause(error))
        raise Refusal(code, "The store cannot be used. The server's log gives the cause.") from None

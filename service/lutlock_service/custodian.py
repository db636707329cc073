"""Owns what must have one owner: the seal, the pen of the audit log, and the devices' ports."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TypeVar

from lutlock_service.audit.entry import Entry, Event, Receipt
from lutlock_service.audit.log import AuditLog
from lutlock_service.audit.writer import Writer
from lutlock_service.backends import devices
from lutlock_service.backends.devices import Slot
from lutlock_service.backends.jobs import BackendName, Job
from lutlock_service.custody import Admission, Status
from lutlock_service.data_directory import DataDirectory
from lutlock_service.errors import SetupError
from lutlock_service.store import database
from lutlock_service.store.rows import Rows

T = TypeVar("T")


class Custodian:
    def __init__(
        self, directory: DataDirectory, slots: Sequence[Slot], *, allow_p192: bool = False
    ) -> None:
        """Unseals the store and checks the head of its log, or raises `SetupError`."""
        with database.transaction(directory.database, writable=True) as connection:
            if database.is_blank(connection):
                raise SetupError(f"The store at {directory.database} was never set up; use --dev.")
            if not database.is_current(connection):
                database.migrate(connection)
            master = directory.unseal(connection)
            keys = master.store_keys()
            writer = Writer(master.audit_keys(), Rows(keys.rows))
            head = writer.read_head(connection, None)
        self._admission = Admission(
            directory.database, keys, has_devices=bool(slots), allow_p192=allow_p192
        )
        self._log = AuditLog(directory.database, writer, head)
        self._slots = slots

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Custodian"]:
        """Enters once each device has been tried, so that first requests do not miss it."""
        self._log.note(Event.START)
        try:
            async with asyncio.TaskGroup() as tasks:
                keepers = [tasks.create_task(slot.keep(self._log.note)) for slot in self._slots]
                for slot in self._slots:
                    await slot.attempted.wait()
                yield self
                for keeper in keepers:
                    keeper.cancel()
        finally:
            self._log.note(Event.STOP)
            await self._log.close()

    async def admit(self) -> Admission:
        return self._admission

    async def commit(self, entries: Sequence[Entry]) -> list[Receipt]:
        return await self._log.commit(entries)

    async def compute(self, job: Job[T]) -> tuple[T, BackendName]:
        return await devices.compute(self._slots, job)

    async def status(self) -> Status:
        return Status([slot.status() for slot in self._slots], self._log.head, self._log.writable)

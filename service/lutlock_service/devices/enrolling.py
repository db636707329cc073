"""An operator's enrolment of a device. Every check comes before it is sent the unlock secret."""

import asyncio
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from sqlalchemy import Connection

from lutlock_driver.description import DeviceInfo
from lutlock_driver.device import Device
from lutlock_driver.errors import DeviceFailure, Refused, ResearchBuild
from lutlock_fpga.simulator import launcher
from lutlock_service import maintenance
from lutlock_service.data_directory import DataDirectory
from lutlock_service.devices import simulator_state
from lutlock_service.devices.enrolment import Enrolment, port_of
from lutlock_service.devices.register import Register
from lutlock_service.errors import Refusal, SetupError
from lutlock_service.seal import MasterKey
from lutlock_service.store import database
from lutlock_service.store.rows import Rows

_PATIENCE_SECONDS = 4.0
"""A server takes the port for a moment now and then, to see whether the device has changed."""
_RETRY_SECONDS = 0.2


class Enrolled(NamedTuple):
    enrolment: Enrolment
    is_new: bool
    unreached: str | None = None
    """Why the device itself could not be asked."""


@dataclass
class Enrolling:
    directory: DataDirectory
    master: MasterKey
    url: str
    _: KW_ONLY
    check_identity: Callable[[str], None]
    """Raises `SetupError` for one that the operator did not expect."""
    replace: bool
    strand_keys: bool

    async def run(self) -> Enrolled:
        try:
            with ExitStack() as stack:
                url = self.url
                if url in launcher.URLS:
                    root = simulator_state.root_in(self.directory.path)
                    url = stack.enter_context(launcher.child(launcher.URLS[url], root=root)).url
                return await self._at(url)
        except (DeviceFailure, Refused, launcher.SimulatorError, ValueError) as error:
            raise SetupError(f"Cannot enrol {self.url}: {error}.") from None
        except Refusal as refusal:
            raise SetupError(refusal.detail) from None

    async def _at(self, url: str) -> Enrolled:
        try:
            device = await self._open(url)
        except DeviceFailure as failure:
            # A server keeps hold of the port once the enrolled device is there.
            with database.transaction(self.directory.database, writable=False) as connection:
                enrolment = self._register(connection).enrolment
            if enrolment is None or self.replace or isinstance(failure, ResearchBuild):
                raise
            self.check_identity(enrolment.identity)
            return Enrolled(enrolment, is_new=False, unreached=str(failure))
        try:
            return await self._enrol(device)
        finally:
            await device.close()

    async def _open(self, url: str) -> Device:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                return await Device.open(url, credentials=self.master.device_credentials())
            except DeviceFailure as failure:
                if time.monotonic() > deadline or isinstance(failure, ResearchBuild):
                    raise
            await asyncio.sleep(_RETRY_SECONDS)

    async def _enrol(self, device: Device) -> Enrolled:
        info = device.info
        if not info.provisioned:
            raise SetupError(
                "The device has no root secret. It takes host keys without enrolment, at a port "
                "that is not pinned. `lutlock device provision` gives it one."
            )
        self.check_identity(info.identity.hex())
        with database.transaction(self.directory.database, writable=False) as connection:
            register = self._register(connection)
            if register.enrolment and register.enrolment.is_of(info):
                return Enrolled(register.enrolment, is_new=False)
            self._check_consent(register, info)
        check_value = await device.enrol()
        await device.unlock(check_value)  # A value that it cannot reproduce must not be stored.
        with database.transaction(self.directory.database, writable=True) as connection:
            register = self._register(connection)
            self._check_consent(register, info)
            maintenance.record(connection, self.master, register.entries_for(info, check_value))
            enrolment = self._register(connection).enrolment
        assert enrolment is not None
        return Enrolled(enrolment, is_new=True)

    def _check_consent(self, register: Register, info: DeviceInfo) -> None:
        if register.is_pinned() and not self.replace:
            kind = "simulator" if info.simulated else "board"
            raise SetupError(
                f"The port is pinned to another device than this {kind}, whose identity is "
                f"{info.identity.hex()}. If that is meant, give --replace."
            )
        if (stranded := register.stranded_by(info)) and not self.strand_keys:
            raise SetupError(
                f"Only the device that was there can open {stranded} of the store's keys. Rebuild "
                "it from its shares with `lutlock device provision --rebuild`, or enrol it at "
                "another port first. --strand-keys goes on, and they fail until it is enrolled."
            )

    def _register(self, connection: Connection) -> Register:
        return Register(connection, Rows(self.master.store_keys().rows), port_of(self.url))

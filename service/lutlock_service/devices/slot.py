"""One `--device`: keeps whatever answers there in service, if it may be given keys."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lutlock_driver import address
from lutlock_driver.description import DeviceInfo
from lutlock_driver.device import Device
from lutlock_driver.errors import DeviceFailure
from lutlock_driver.supervisor import Supervisor
from lutlock_fpga.simulator import launcher
from lutlock_service.audit.entry import Event
from lutlock_service.backends.jobs import BackendName
from lutlock_service.custody import DeviceCounters, DeviceState, DeviceStatus
from lutlock_service.devices.doorkeeper import Doorkeeper, TurnedAway
from lutlock_service.devices.enrolment import port_of
from lutlock_service.errors import SetupError

_SIMULATOR_POLL = 0.25

Note = Callable[[Event, str], None]

logger = logging.getLogger(__name__)


class Slot:
    def __init__(self, url: str) -> None:
        """For `sim` or `sim:PROFILE`, builds the simulator if that has not been done."""
        self.url, self.port = url, port_of(url)
        self.queued = 0
        self.counters = DeviceCounters()
        self.attempted = asyncio.Event()
        self.simulator: Path | None = None
        self._supervisor: Supervisor | None = None
        try:
            if url in launcher.URLS:
                self.simulator = launcher.build(launcher.URLS[url])
            else:
                address.parse(url)
        except launcher.SimulatorError as error:
            raise SetupError(f"{error}\n--device none serves from software alone.") from None
        except ValueError as error:
            raise SetupError(f"{error}, nor one of {', '.join(launcher.URLS)}, none.") from None

    @property
    def device(self) -> Device | None:
        """The device, if it works and may be given keys."""
        return self._supervisor.device if self._supervisor else None

    def status(self) -> DeviceStatus:
        state, info = DeviceState.OUT_OF_SERVICE, None
        if device := self.device:
            state, info = DeviceState.IN_SERVICE, device.info
        elif self._supervisor and isinstance(refusal := self._supervisor.refusal, TurnedAway):
            state, info = refusal.state, refusal.info
        return DeviceStatus(
            url=self.url,
            state=state,
            reason=self._supervisor.reason if self._supervisor else "not yet opened",
            backend=backend_of(info) if info else None,
            profile=info.profile.label if info else None,
            curves=[curve.name for curve in info.curves] if info else [],
            identity=info.identity.hex() if info and info.provisioned else None,
            takes_device_keys=device is not None and device.unlocked,
            queued=self.queued,
            counters=replace(self.counters),
        )

    async def keep(self, doorkeeper: Doorkeeper, note: Note, simulator_root: bytes | None) -> None:
        """Runs until cancelled. Our own simulator is started again whenever it dies."""
        try:
            if self.simulator is None:
                await self._keep_port(self._supervise(self.url, doorkeeper, note))
            while self.simulator is not None:
                with launcher.run(self.simulator, root=simulator_root) as simulator:
                    async with self._supervise(simulator.url, doorkeeper, note) as supervisor:
                        while supervisor.device or simulator.process.poll() is None:  # noqa: ASYNC110
                            await asyncio.sleep(_SIMULATOR_POLL)
                await asyncio.sleep(_SIMULATOR_POLL)
        finally:
            self._supervisor = None  # It holds the credentials.
            self.attempted.set()

    async def _keep_port(self, supervisor: Supervisor) -> None:
        try:
            async with supervisor:
                await asyncio.Future()
        finally:
            if supervisor.left_unlocked:
                # A new session, even a stranger's, makes the device forget its wrapping key.
                with suppress(DeviceFailure):
                    await (await Device.open(self.url)).close()

    def _supervise(self, url: str, doorkeeper: Doorkeeper, note: Note) -> Supervisor:
        def on_change(device: Device | None, reason: str) -> None:
            if device:
                logger.info("Device %s is in service as %s", self.url, backend_of(device.info))
                keys = (
                    f"identity={device.info.identity.hex()}"
                    if device.unlocked
                    else "host keys only"
                )
                note(Event.DEVICE_UP, f"{self.url}: {reason}; {keys}")
            else:
                logger.warning("Device %s is out of service: %s", self.url, reason)
                note(Event.DEVICE_DOWN, f"{self.url}: {reason}")
            self.attempted.set()

        self._supervisor = Supervisor(
            url,
            credentials=doorkeeper.credentials,
            admit=lambda device: doorkeeper.admit(self.port, device),
            on_change=on_change,
        )
        return self._supervisor


def backend_of(info: DeviceInfo) -> BackendName:
    return BackendName.SIMULATOR if info.simulated else BackendName.FPGA

"""The server's devices: which may be given a key, and which takes the next job."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from lutlock_driver import address
from lutlock_driver.device import Device
from lutlock_driver.errors import DeviceFailure, Refused
from lutlock_driver.supervisor import Supervisor
from lutlock_fpga.simulator import launcher
from lutlock_service.audit.entry import Event
from lutlock_service.backends.jobs import BackendName, Job, WrongAnswer
from lutlock_service.custody import DeviceState, DeviceStatus
from lutlock_service.errors import Code, Refusal, SetupError

QUEUE_LIMIT = 128
"""Jobs on or waiting for one device."""

_SIMULATOR_POLL = 0.25
_NOT_ALLOWED = "a simulated device gets no key without --dev or --allow-simulator"

T = TypeVar("T")
Note = Callable[[Event, str], None]

logger = logging.getLogger(__name__)


class Slot:
    """One `--device`, and whatever is answering there now."""

    def __init__(self, url: str, *, allow_simulator: bool) -> None:
        """For `sim` or `sim:PROFILE`, builds the simulator if that has not been done."""
        self.url = url
        self.queued = 0
        self.attempted = asyncio.Event()
        self._allow_simulator = allow_simulator
        self._supervisor: Supervisor | None = None
        self._simulator: Path | None = None
        try:
            if url in launcher.URLS:
                self._simulator = launcher.build(launcher.URLS[url])
            else:
                address.parse(url)
        except launcher.SimulatorError as error:
            raise SetupError(f"{error}\n--device none serves from software alone.") from None
        except ValueError as error:
            raise SetupError(f"{error}, nor one of {', '.join(launcher.URLS)}, none.") from None

    @property
    def device(self) -> Device | None:
        """The device, if it works and may be given keys."""
        device = self._supervisor and self._supervisor.device
        return device if device and self._allows(device) else None

    def status(self) -> DeviceStatus:
        assert self._supervisor is not None
        device, reason = self._supervisor.device, self._supervisor.reason
        if device is None:
            return DeviceStatus(self.url, DeviceState.OUT_OF_SERVICE, reason, None, None, [], 0)
        allowed = self._allows(device)
        return DeviceStatus(
            url=self.url,
            state=DeviceState.IN_SERVICE if allowed else DeviceState.NOT_ALLOWED,
            reason=reason if allowed else _NOT_ALLOWED,
            backend=_backend_name(device),
            profile=device.info.profile.label,
            curves=[curve.name for curve in device.info.curves],
            queued=self.queued,
        )

    async def keep(self, note: Note) -> None:
        """Runs until cancelled. Our own simulator is started again whenever it dies."""
        if self._simulator is None:
            async with self._supervise(self.url, note):
                await asyncio.Future()
        while self._simulator is not None:
            with launcher.run(self._simulator) as simulator:
                async with self._supervise(simulator.url, note) as supervisor:
                    while supervisor.device or simulator.process.poll() is None:  # noqa: ASYNC110
                        await asyncio.sleep(_SIMULATOR_POLL)
            await asyncio.sleep(_SIMULATOR_POLL)

    def _supervise(self, url: str, note: Note) -> Supervisor:
        def on_change(device: Device | None, reason: str) -> None:
            if device and self._allows(device):
                logger.info("Device %s is in service as %s", self.url, _backend_name(device))
                note(Event.DEVICE_UP, f"{self.url}: {reason}")
            else:
                reason = _NOT_ALLOWED if device else reason
                logger.warning("Device %s is out of service: %s", self.url, reason)
                note(Event.DEVICE_DOWN, f"{self.url}: {reason}")
            self.attempted.set()

        self._supervisor = Supervisor(url, on_change=on_change)
        return self._supervisor

    def _allows(self, device: Device) -> bool:
        return self._allow_simulator or not device.info.simulated


async def compute(slots: Sequence[Slot], job: Job[T]) -> tuple[T, BackendName]:
    """Tries each device that has the curve, the least loaded first."""
    refusal = Refusal(
        Code.DEVICE_UNAVAILABLE,
        f"No device with {job.curve.name} is in service; GET /v1/status gives each one's state "
        "and curves. Leave out backend to allow software.",
    )
    for slot in sorted(slots, key=lambda slot: slot.queued):
        device = slot.device
        if device is None or job.curve not in device.info.curves:
            continue
        if slot.queued >= QUEUE_LIMIT:
            refusal = Refusal(
                Code.DEVICE_BUSY,
                "The device's queue is full. Try again, or leave out backend to allow software.",
            )
            continue
        slot.queued += 1
        try:
            return await job.on_device(device), _backend_name(device)
        except DeviceFailure:
            continue  # Its supervisor reports it.
        except WrongAnswer as wrong:
            device.fail(str(wrong))
        except Refused as refused:
            logger.error("Device %s refused input that had been checked: %s", slot.url, refused)
        finally:
            slot.queued -= 1
    raise refusal


def _backend_name(device: Device) -> BackendName:
    return BackendName.SIMULATOR if device.info.simulated else BackendName.FPGA

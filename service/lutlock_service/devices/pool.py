"""Gives each job to the least loaded device that can do it, and to the next if that one fails."""

import asyncio
import logging
from collections.abc import Sequence
from pathlib import Path

from lutlock_driver.errors import DeviceFailure, Refused
from lutlock_service.backends.jobs import BackendName, DeviceJob, WrongAnswer
from lutlock_service.devices import simulator_state
from lutlock_service.devices.doorkeeper import Doorkeeper
from lutlock_service.devices.enrolment import port_of
from lutlock_service.devices.slot import Note, Slot, backend_of
from lutlock_service.errors import Code, Refusal

OVERFLOW_LIMIT = 128
"""Jobs on or waiting for one device, beyond which those that can go to software do."""
QUEUE_LIMIT = 192
"""Beyond which the others are refused. The gap keeps host keys from crowding out device keys."""


logger = logging.getLogger(__name__)


class Pool:
    def __init__(self, slots: Sequence[Slot], state: Path) -> None:
        """The server's own simulators share one root secret, which is kept in `state`."""
        self.slots = slots
        simulates = any(slot.simulator for slot in slots)
        self._simulator_root = simulator_state.root_in(state) if simulates else None
        self._keepers: list[asyncio.Task[None]] = []
        self._turn = asyncio.Lock()

    async def open(self, tasks: asyncio.TaskGroup, doorkeeper: Doorkeeper, note: Note) -> None:
        """Returns once each device has been tried, so that first requests do not miss it."""
        async with self._turn:
            if self._keepers:
                return
            for slot in self.slots:
                slot.attempted.clear()
                keeping = slot.keep(doorkeeper, note, self._simulator_root)
                self._keepers.append(tasks.create_task(keeping))
            for slot in self.slots:
                await slot.attempted.wait()

    async def close(self) -> None:
        """Locks the devices, and lets go of their ports and of the credentials."""
        async with self._turn:
            keepers, self._keepers = self._keepers, []
            for keeper in keepers:
                keeper.cancel()
            await asyncio.gather(*keepers, return_exceptions=True)

    async def compute[T](self, job: DeviceJob[T], *, can_fall_back: bool) -> tuple[T, BackendName]:
        needs, untried = job.needs, list(self.slots)
        limit = OVERFLOW_LIMIT if can_fall_back else QUEUE_LIMIT
        while able := [(s, d) for s in untried if (d := s.device) and needs.are_met_by(d)]:
            slot, device = min(able, key=lambda each: each[0].queued)
            if slot.queued >= limit:
                slot.counters.overflowed += 1
                raise Refusal(Code.DEVICE_BUSY, f"Every {needs} has a full queue. Try again.")
            untried.remove(slot)
            slot.queued += 1
            try:
                result = await job.on_device(device)
                slot.counters.completed += 1
                return result, backend_of(device.info)
            except DeviceFailure:
                pass  # Its supervisor reports it.
            except WrongAnswer as wrong:
                device.fail(str(wrong))
            except Refused as refused:
                logger.error("Device %s refused input that had been checked: %s", slot.url, refused)
            finally:
                slot.queued -= 1
            slot.counters.failed += 1
            if not can_fall_back:
                limit += QUEUE_LIMIT  # A job that was accepted brings its place along.
        advice = "" if needs.unlocked else " Leave out backend to allow software."
        raise Refusal(
            Code.DEVICE_UNAVAILABLE,
            f"No {needs} is in service; GET /v1/status gives each one's state.{advice}",
        )

    async def zeroise(self, url: str) -> None:
        slot = next((slot for slot in self.slots if slot.port == port_of(url)), None)
        if slot is None:
            raise Refusal(
                Code.INVALID_REQUEST, "device is none of this server's. GET /v1/status lists them."
            )
        if slot.device is None:
            raise Refusal(Code.DEVICE_UNAVAILABLE, "It is not in service. Cut its power.")
        try:
            await slot.device.zeroise()
        except DeviceFailure as failure:
            detail = f"It did not confirm the order: {failure}. Cut its power."
            raise Refusal(Code.DEVICE_UNAVAILABLE, detail) from None

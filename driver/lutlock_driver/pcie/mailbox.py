"""Carries frames through a card's register window.

- Nothing is written until the window has given our identity and version.
- Each connection is a new session, so it owes nothing to how the last one ended.
- The status is read before each round of writes. A card that has been reset, taken over or cut off
  fails that read.
"""

import asyncio
import contextlib
import time
from collections import deque
from typing import Protocol

from lutlock_driver.errors import DeviceFailure
from lutlock_driver.pcie import registers
from lutlock_driver.pcie.registers import BUFFER_SIZE, COUNTS, SLOTS, TICKET, WORD, Offset, Status

# The card has no interrupt. The event loop's shortest sleep is longer than a whole queue of `fast`
# commands, so just after any progress we poll at every turn of the loop instead.
_SPIN_SECONDS = 0.00025
_NAP_SECONDS = 0.001


class Window(Protocol):
    """Whole words, each by one 32-bit access, in order. Raises `DeviceFailure`."""

    name: str

    async def read(self, offset: int, size: int) -> bytes: ...

    def write(self, offset: int, data: bytes) -> None: ...

    def close(self) -> None: ...


class Mailbox:
    """A `Transport` that does all its work while `receive` is awaited."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._session: int | None = None
        self._rung = self._released = 0
        self._unsent: deque[bytes] = deque()
        self._sent = asyncio.Event()

    def send(self, frame: bytes) -> None:
        self._unsent.append(frame)
        self._sent.set()

    async def receive(self) -> bytes:
        if self._session is None:
            await self._begin()
        progress = time.monotonic()
        while True:
            self._sent.clear()
            status = await self._status()
            rang = self._ring(status)
            if filled := (status.filled - self._released) % COUNTS:
                data = b"".join([await self._collect() for _ in range(filled)])
                # A mapped window never waits, so a card that always has more would stop the loop.
                await asyncio.sleep(0)
                return data
            if rang:
                progress = time.monotonic()
            elif status.busy or self._unsent:
                spin = time.monotonic() - progress < _SPIN_SECONDS
                await asyncio.sleep(0 if spin else _NAP_SECONDS)
            else:
                await self._sent.wait()

    def close(self) -> None:
        if self._session is not None:  # Leave no frame behind.
            with contextlib.suppress(DeviceFailure):
                self._follow(self._session)
        self._window.close()

    async def _begin(self) -> None:
        name = self._window.name
        if (identity := await self._register(Offset.IDENTITY)) != registers.IDENTITY:
            raise DeviceFailure(
                f"{name} is not a Lutlock: its identity reads {identity.hex()}; "
                "check the address, and the card's bitstream"
            )
        version = int.from_bytes(await self._register(Offset.VERSION), "little")
        if version != registers.VERSION:
            raise DeviceFailure(f"{name} has register map {version}, and we {registers.VERSION}")
        self._follow(Status(*await self._register(Offset.STATUS)).session)

    def _follow(self, session: int) -> None:
        self._session = registers.next_session(session)
        self._window.write(Offset.SESSION, TICKET.pack(self._session, 0))

    async def _status(self) -> Status:
        try:
            status = Status(*await self._register(Offset.STATUS))
            if status.session != self._session:
                raise DeviceFailure(f"{self._window.name} was reset, or another program took it")
        except DeviceFailure:
            self._session = None  # It is no longer ours to write to.
            raise
        return status

    def _ring(self, status: Status) -> bool:
        """Hand over the frames that there is room for, and say whether there were any."""
        before = self._rung
        while self._unsent and (self._rung - status.taken) % COUNTS < SLOTS:
            frame = self._unsent.popleft()
            padded = frame + bytes(-len(frame) % WORD)
            self._window.write(registers.buffer(Offset.REQUESTS, self._rung), padded)
            self._rung = (self._rung + 1) % COUNTS
            self._window.write(Offset.DOORBELL, TICKET.pack(self._session, self._rung))
        return self._rung != before

    async def _collect(self) -> bytes:
        word = await self._register(Offset.LENGTHS + self._released % SLOTS * WORD)
        length = int.from_bytes(word, "little")
        if not 0 < length <= BUFFER_SIZE:
            raise DeviceFailure(f"{self._window.name} offered a reply buffer of {length} bytes")
        offset = registers.buffer(Offset.REPLIES, self._released)
        data = await self._window.read(offset, length + -length % WORD)
        self._released = (self._released + 1) % COUNTS
        self._window.write(Offset.RELEASE, TICKET.pack(self._session, self._released))
        return data[:length]

    async def _register(self, offset: int) -> bytes:
        word = await self._window.read(offset, WORD)
        if word == b"\xff" * WORD:
            raise DeviceFailure(
                f"{self._window.name} reads all ones: its link is down, it is not enabled, or it "
                "was loaded after the bus was scanned"
            )
        return word

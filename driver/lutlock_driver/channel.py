"""Pairs requests with replies, over any transport.

- A device answers in order, so only the oldest request in flight can be answered.
- Request numbers count up from a random 64-bit start, so a reply to an earlier connection matches
  nothing, and is dropped.
- The deadline is for the oldest request, from when it became so: a wait in the queue is no fault.
- The first failure ends the channel, and every request on it.
"""

import asyncio
import secrets
from collections import deque
from dataclasses import dataclass, field

from lutlock_driver.errors import DeviceFailure
from lutlock_driver.frames import QUEUE_DEPTH, VERSION, Garbled, Reply, ReplyDecoder, encode_request
from lutlock_driver.transport import Transport

DEADLINE = 1.5
"""Seconds that a device may take over one request."""

_NAPS = 10
"""The deadline is slept in parts, so that a stall of this process, of any length, uses only one."""


@dataclass(frozen=True)
class _Request:
    number: int
    frame: bytes = field(repr=False)
    patience: int
    reply: asyncio.Future[Reply]


class Channel:
    def __init__(self, transport: Transport, *, deadline: float = DEADLINE) -> None:
        self.failure: str | None = None
        """Why the channel ended, once it has."""
        self._transport = transport
        self._number = secrets.randbits(64)
        self._waiting: deque[_Request] = deque()
        self._in_flight: deque[_Request] = deque()
        self._naps_unanswered = 0
        self._tasks = [
            asyncio.create_task(self._receive()),
            asyncio.create_task(self._watch(deadline)),
        ]

    async def call(self, opcode: int, payload: bytes, *, patience: int = 1) -> Reply:
        """This request may take `patience` times the deadline."""
        if self.failure is not None:
            raise DeviceFailure(self.failure)
        self._number = (self._number + 1) % 2**64
        frame = encode_request(self._number, opcode, payload)
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Request(self._number, frame, patience, reply))
        self._send_waiting()
        return await reply

    def end(self, reason: str) -> None:
        """Fail every request, now and later, and let go of the transport."""
        if self.failure is not None:
            return
        self.failure = reason
        for task in self._tasks:
            task.cancel()
        self._transport.close()
        for queue in (self._in_flight, self._waiting):
            while queue:
                if not (reply := queue.popleft().reply).cancelled():
                    reply.set_exception(DeviceFailure(reason))

    async def ended(self, within: float | None = None) -> None:
        """Wait until the channel has ended, or for `within` seconds if that is sooner."""
        await asyncio.wait(self._tasks, timeout=within)

    def _send_waiting(self) -> None:
        while self._waiting and len(self._in_flight) < QUEUE_DEPTH:
            request = self._waiting.popleft()
            if request.reply.cancelled():
                continue
            # Cancelled from here on, it still holds its place in the device until it is answered.
            self._in_flight.append(request)
            try:
                self._transport.send(request.frame)
            except DeviceFailure as failure:
                self.end(str(failure))

    async def _receive(self) -> None:
        decoder = ReplyDecoder()
        try:
            while True:
                for reply in decoder.feed(await self._transport.receive()):
                    if any(request.number == reply.number for request in self._in_flight):
                        self._deliver(reply)
        except DeviceFailure as failure:
            self.end(str(failure))

    def _deliver(self, reply: Reply | Garbled) -> None:
        if isinstance(reply, Garbled):
            raise DeviceFailure("a reply was garbled")
        if reply.version != VERSION:
            raise DeviceFailure(f"the device speaks protocol {reply.version}, and we {VERSION}")
        if reply.number != self._in_flight[0].number:
            raise DeviceFailure("a request or its reply was lost")
        self._naps_unanswered = 0
        if not (future := self._in_flight.popleft().reply).cancelled():
            future.set_result(reply)
        self._send_waiting()

    async def _watch(self, deadline: float) -> None:
        while not self._in_flight or self._naps_unanswered <= _NAPS * self._in_flight[0].patience:
            self._naps_unanswered += bool(self._in_flight)
            await asyncio.sleep(deadline / _NAPS)
        self.end(f"no reply within {deadline * self._in_flight[0].patience:g} s")

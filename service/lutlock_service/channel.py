"""Carries `Custody` from a worker to its parent. Commits take a pipe of their own."""

import asyncio
import itertools
import logging
import socket
from collections.abc import Awaitable, Sequence
from typing import Any, NamedTuple, cast
from weakref import WeakSet

from lutlock_service.audit.desk import Courier
from lutlock_service.audit.entry import Entry, Receipt
from lutlock_service.backends.jobs import BackendName, DeviceJob
from lutlock_service.custodian import Custodian
from lutlock_service.custody import Admission, SealStatus, Status
from lutlock_service.errors import Code, Refusal
from lutlock_service.metrics.traffic import Traffic
from lutlock_service.pipe import Pipe

logger = logging.getLogger(__name__)


class Ends(NamedTuple):
    """One process's ends of the two pipes."""

    calls: socket.socket
    commits: socket.socket

    @classmethod
    def pair(cls) -> tuple[Ends, Ends]:
        ours, theirs = zip(socket.socketpair(), socket.socketpair(), strict=True)
        return cls(*ours), cls(*theirs)

    def close(self) -> None:
        for end in self:
            end.close()


async def serve(custodian: Custodian, ends: Ends) -> None:
    """The parent's end. Returns when the worker has gone and its calls have finished."""
    watches: WeakSet[asyncio.Task[None]] = WeakSet()

    async def answer(number: int, method: str, arguments: tuple[Any, ...]) -> None:
        try:
            result = await getattr(custodian, method)(*arguments)
        except Refusal as refusal:
            result = refusal
        except Exception:
            logger.exception("%s failed", method)
            result = Refusal(Code.INTERNAL_ERROR, "The server failed. Its log has more.")
        pipe.send((number, result))

    def take(message: tuple[int, str, tuple[Any, ...]]) -> None:
        call = calls.create_task(answer(*message))
        if message[1] == "until_sealed":
            watches.add(call)

    custodian.take_entries(ends.commits)
    async with asyncio.TaskGroup() as calls:
        await (pipe := Pipe(take)).open(ends.calls)
        await pipe.closed
        for watch in watches:
            watch.cancel()


class RemoteCustody:
    """The worker's end."""

    def __init__(self) -> None:
        self._pipe = Pipe(self._receive)
        self._numbers = itertools.count()
        self._calls: dict[int, asyncio.Future[Any]] = {}
        self._courier = Courier()
        self._watching = asyncio.create_task(
            self._courier.watch(lambda: self._call("report_stall"))
        )
        self.orphaned = self._pipe.closed
        """Done when the parent has gone."""

    @classmethod
    async def over(cls, ends: Ends) -> RemoteCustody:
        custody = cls()
        await custody._courier.pipe.open(ends.commits)
        await custody._pipe.open(ends.calls)
        return custody

    async def admit(self) -> Admission:
        return cast(Admission, await self._call("admit"))

    async def until_sealed(self) -> None:
        await self._call("until_sealed")

    async def check_open(self, to_write: bool = False) -> None:
        await self._call("check_open", to_write)

    def commit(self, entries: Sequence[Entry]) -> Awaitable[list[Receipt]]:
        return self._courier.submit(entries)

    async def epoch(self) -> int:
        return cast(int, await self._call("epoch"))

    async def compute[T](self, job: DeviceJob[T], can_fall_back: bool) -> tuple[T, BackendName]:
        return cast(tuple[T, BackendName], await self._call("compute", job, can_fall_back))

    async def zeroise(self, url: str) -> None:
        await self._call("zeroise", url)

    async def status(self) -> Status:
        return cast(Status, await self._call("status"))

    async def seal(self) -> SealStatus:
        return cast(SealStatus, await self._call("seal"))

    async def unseal(self, material: str | None) -> SealStatus:
        return cast(SealStatus, await self._call("unseal", material))

    async def report(self, traffic: Traffic) -> None:
        await self._call("report", traffic)

    async def metrics(self) -> bytes:
        return cast(bytes, await self._call("metrics"))

    async def _call(self, method: str, *arguments: object) -> Any:
        number = next(self._numbers)
        future = self._calls[number] = asyncio.get_running_loop().create_future()
        self._pipe.send((number, method, arguments))
        result = await future
        if isinstance(result, Refusal):
            raise result
        return result

    def _receive(self, message: tuple[int, object]) -> None:
        number, result = message
        if not (future := self._calls.pop(number)).cancelled():
            future.set_result(result)

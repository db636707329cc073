"""Carries `Custody` from a worker to its parent.

The socket is one end of a pair that the worker inherits. It has no name, so no third process can
connect to it. Both ends run the same code as the same user, which is why pickle is safe here.
"""

import asyncio
import itertools
import logging
import pickle
import socket
import struct
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import suppress
from typing import Any, TypeVar, cast
from weakref import WeakSet

from lutlock_service.audit.entry import Entry, Receipt
from lutlock_service.audit.group_commit import GroupCommit
from lutlock_service.backends.jobs import BackendName, DeviceJob
from lutlock_service.custody import Admission, Custody, SealStatus, Status
from lutlock_service.errors import Code, Refusal
from lutlock_service.metrics.traffic import Traffic

T = TypeVar("T")
N = TypeVar("N", Entry, Receipt)

_LENGTH = struct.Struct(">I")

logger = logging.getLogger(__name__)


async def serve(custody: Custody, connection: socket.socket) -> None:
    """The parent's end. Returns when the worker has gone and its calls have finished."""
    reader, writer = await asyncio.open_unix_connection(sock=connection)

    async def commit(entries: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
        return _plain(await custody.commit(_named(Entry, entries)))

    async def answer(number: int, method: str, arguments: tuple[Any, ...]) -> None:
        try:
            result = await (commit if method == "commit" else getattr(custody, method))(*arguments)
        except Refusal as refusal:
            result = refusal
        except Exception:
            logger.exception("%s failed", method)
            result = Refusal(Code.INTERNAL_ERROR, "The server failed. Its log has more.")
        _send(writer, (number, result))

    try:
        async with asyncio.TaskGroup() as calls:
            watches: WeakSet[asyncio.Task[None]] = WeakSet()
            async for number, method, arguments in _messages(reader):
                call = calls.create_task(answer(number, method, arguments))
                if method == "until_sealed":
                    watches.add(call)
            for watch in watches:
                watch.cancel()
    finally:
        writer.close()


class RemoteCustody:
    """The worker's end."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._numbers = itertools.count()
        self._calls: dict[int, asyncio.Future[Any]] = {}
        # Grouping on this side too makes it one message a group, not one a request.
        self._group = GroupCommit(self._commit_group)
        self.connected = asyncio.create_task(self._receive(reader))
        """Ends when the parent has gone."""

    @classmethod
    async def over(cls, connection: socket.socket) -> "RemoteCustody":
        return cls(*await asyncio.open_unix_connection(sock=connection))

    async def admit(self) -> Admission:
        return cast(Admission, await self._call("admit"))

    async def until_sealed(self) -> None:
        await self._call("until_sealed")

    async def check_open(self, to_write: bool = False) -> None:
        await self._call("check_open", to_write)

    def commit(self, entries: Sequence[Entry]) -> Awaitable[list[Receipt]]:
        return self._group.submit(entries)

    async def epoch(self) -> int:
        return cast(int, await self._call("epoch"))

    async def compute(self, job: DeviceJob[T], can_fall_back: bool) -> tuple[T, BackendName]:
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

    async def _commit_group(self, entries: Sequence[Entry]) -> list[Receipt]:
        return _named(Receipt, await self._call("commit", _plain(entries)))

    async def _call(self, method: str, *arguments: object) -> Any:
        number = next(self._numbers)
        future = self._calls[number] = asyncio.get_running_loop().create_future()
        _send(self._writer, (number, method, arguments))
        result = await future
        if isinstance(result, Refusal):
            raise result
        return result

    async def _receive(self, reader: asyncio.StreamReader) -> None:
        async for number, result in _messages(reader):
            future = self._calls.pop(number)
            if not future.cancelled():
                future.set_result(result)


def _plain(records: Sequence[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """pickle is several times slower with named tuples."""
    return list(map(tuple, records))


def _named(kind: type[N], records: list[tuple[Any, ...]]) -> list[N]:
    return list(map(tuple.__new__, itertools.repeat(kind), records))


def _send(writer: asyncio.StreamWriter, message: object) -> None:
    if not writer.is_closing():
        data = pickle.dumps(message)
        writer.write(_LENGTH.pack(len(data)) + data)


async def _messages(reader: asyncio.StreamReader) -> AsyncIterator[Any]:
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        while True:
            [length] = _LENGTH.unpack(await reader.readexactly(_LENGTH.size))
            yield pickle.loads(await reader.readexactly(length))

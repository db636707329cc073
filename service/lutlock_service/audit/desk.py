"""Carries entries from the workers straight to the log's thread, and receipts back.

Going by way of the parent's event loop would cost two more switches of thread, and more time than
the commit. But the log's thread cannot answer while the store hangs, so the worker keeps the time.
"""

import asyncio
import socket
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from itertools import islice, repeat
from time import monotonic
from typing import Any

from lutlock_service.audit.entry import Entry, Receipt
from lutlock_service.audit.group_commit import Group, fail, share_out
from lutlock_service.audit.scribe import PATIENCE
from lutlock_service.errors import Refusal, audit_unavailable
from lutlock_service.pipe import Pipe

_Plain = list[tuple[Any, ...]]

GROUP = 8
"""Requests that a worker sends on at once, so that it has others to compute during their commit."""

_WATCH_INTERVAL = 0.2


class Desk:
    """The parent's end. Whatever has come from all the workers makes one commit."""

    def __init__(self, write: Callable[[Sequence[Entry], float], list[Receipt]]) -> None:
        """`write` is also told when the first of the entries was sent."""
        self._write = write
        self._waiting: list[tuple[float, _Plain, Pipe]] = []

    async def attend(self, end: socket.socket) -> None:
        """Until that worker has gone."""
        loop = asyncio.get_running_loop()

        def take(message: tuple[float, _Plain]) -> None:
            if not self._waiting:
                loop.call_soon(self._commit)
            self._waiting.append((*message, pipe))

        await (pipe := Pipe(take)).open(end)
        try:
            await pipe.closed
        finally:
            pipe.close()

    def _commit(self) -> None:
        waiting, self._waiting = self._waiting, []
        cut_off = monotonic() - PATIENCE
        for pipe in (pipe for sent, _, pipe in waiting if sent < cut_off):
            pipe.send(audit_unavailable())  # Its callers may have been refused already.
        if not (group := [each for each in waiting if each[0] >= cut_off]):
            return
        entries = [entry for _, each, _ in group for entry in _named(Entry, each)]
        try:
            receipts = iter(_plain(self._write(entries, min(sent for sent, _, _ in group))))
        except Refusal as refusal:
            for _, _, pipe in group:
                pipe.send(refusal)
        else:
            for _, each, pipe in group:
                pipe.send(list(islice(receipts, len(each))))


class Courier:
    """A worker's end. Requests of one round share a message, and answers come in order."""

    def __init__(self) -> None:
        self.pipe = Pipe(self._receive)
        self._loop = asyncio.get_running_loop()
        self._unsent: Group[Entry, Receipt] = []
        self._sent: deque[tuple[float, Group[Entry, Receipt]]] = deque()
        self._is_stalled = False

    def submit(self, entries: Sequence[Entry]) -> asyncio.Future[list[Receipt]]:
        if self._is_stalled:  # Nothing should pile up.
            raise audit_unavailable()
        if not self._unsent:
            self._loop.call_soon(self._send)
        self._unsent.append((entries, future := self._loop.create_future()))
        if len(self._unsent) == GROUP:
            self._send()
        return future

    async def watch(self, report_stall: Callable[[], Awaitable[None]]) -> None:
        """Until cancelled. It refuses only what the `Desk` will no longer begin."""
        while True:
            await asyncio.sleep(_WATCH_INTERVAL)
            if not self._is_stalled and self._overdue():
                await asyncio.sleep(_WATCH_INTERVAL)  # It may be this process that was held up.
                if self._overdue():
                    self._is_stalled = True
                    await report_stall()
            if self._is_stalled:
                for group in self._overdue():
                    fail(group, audit_unavailable())

    def _overdue(self) -> list[Group[Entry, Receipt]]:
        cut_off = monotonic() - PATIENCE
        return [group for sent, group in self._sent if sent < cut_off]

    def _send(self) -> None:
        if not self._unsent:
            return
        group, self._unsent, now = self._unsent, [], monotonic()
        self._sent.append((now, group))
        self.pipe.send((now, _plain([entry for entries, _ in group for entry in entries])))

    def _receive(self, answer: _Plain | Refusal) -> None:
        self._is_stalled = False
        _, group = self._sent.popleft()
        if isinstance(answer, Refusal):
            fail(group, answer)
        else:
            share_out(group, _named(Receipt, answer))


def _plain(records: Sequence[tuple[Any, ...]]) -> _Plain:
    """pickle is several times slower with named tuples."""
    return list(map(tuple, records))


def _named[N: (Entry, Receipt)](kind: type[N], records: _Plain) -> list[N]:
    return list(map(tuple.__new__, repeat(kind), records))

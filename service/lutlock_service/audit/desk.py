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
from typing import Any, TypeVar

from lutlock_service.audit.entry import Entry, Receipt
from lutlock_service.audit.group_commit import audit_unavailable
from lutlock_service.audit.scribe import PATIENCE
from lutlock_service.errors import Refusal
from lutlock_service.pipe import Pipe

N = TypeVar("N", Entry, Receipt)

_Plain = list[tuple[Any, ...]]
_Waiter = tuple[Sequence[Entry], asyncio.Future[list[Receipt]]]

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
            pipe.send(audit_unavailable())  # Its callers have been refused by now.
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
    """A worker's end. Each round of its event loop sends one message, and answers come in order."""

    def __init__(self) -> None:
        self.pipe = Pipe(self._receive)
        self._loop = asyncio.get_running_loop()
        self._unsent: list[_Waiter] = []
        self._sent: deque[tuple[float, list[_Waiter]]] = deque()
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
        """Until cancelled."""
        while True:
            await asyncio.sleep(_WATCH_INTERVAL)
            if self._is_overdue():
                await asyncio.sleep(_WATCH_INTERVAL)  # It may be this process that was held up.
            if self._is_overdue():
                self._is_stalled = True
                await report_stall()
                for _, group in self._sent:
                    _refuse(group, audit_unavailable())

    def _is_overdue(self) -> bool:
        return (
            bool(self._sent) and monotonic() > self._sent[0][0] + PATIENCE and not self._is_stalled
        )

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
            _refuse(group, answer)
            return
        receipts, start = _named(Receipt, answer), 0
        for entries, future in group:
            if not future.done():
                future.set_result(receipts[start : start + len(entries)])
            start += len(entries)


def _refuse(group: list[_Waiter], refusal: Refusal) -> None:
    for _, future in group:
        if not future.done():
            future.set_exception(Refusal(refusal.code, refusal.detail))


def _plain(records: Sequence[tuple[Any, ...]]) -> _Plain:
    """pickle is several times slower with named tuples."""
    return list(map(tuple, records))


def _named(kind: type[N], records: _Plain) -> list[N]:
    return list(map(tuple.__new__, repeat(kind), records))

"""Starts workers.

The first are forked, so that all the processes share one copy of the code. That is done before the
parent has read any secret. A replacement must not see the parent's keys, so it is a new program.
"""

import asyncio
import gc
import json
import os
import socket
import sys
from contextlib import closing, suppress
from dataclasses import asdict
from typing import NamedTuple

from lutlock.server import logs, worker
from lutlock.server.listening import Listeners
from lutlock.server.tls import Tls
from lutlock_service.channel import Ends


class Child(NamedTuple):
    pid: int
    listener: socket.socket
    channel: Ends
    """The parent's end."""

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.pid, number)

    async def status(self) -> int:
        """Waits for it to end. A signal's number is negative."""
        return os.waitstatus_to_exitcode((await asyncio.to_thread(os.waitpid, self.pid, 0))[1])


def fork_workers(listeners: Listeners, log_format: logs.Format) -> list[Child]:
    """To be called before there is a key, a thread or an event loop in this process."""
    gc.freeze()  # A collection writes to each object that it visits, and so copies its page.
    children: list[Child] = []
    for listener in listeners.sockets:
        ours, theirs = Ends.pair()
        with closing(theirs):
            if pid := os.fork():
                children.append(Child(pid, listener, ours))
                continue
            os.setsid()
            for other in (
                *ours,
                *listeners.sockets,
                *(end for each in children for end in each.channel),
            ):
                if other is not listener:
                    other.close()
            worker.main(_orders(listener, theirs, listeners.tls, log_format))
    return children


def spawn_worker(listener: socket.socket, tls: Tls | None, log_format: logs.Format) -> Child:
    ours, theirs = Ends.pair()
    with closing(theirs):
        orders = _orders(listener, theirs, tls, log_format)
        # -P keeps the working directory off the import path.
        command = (sys.executable, "-P", "-m", worker.__name__, json.dumps(orders))
        kept = [(os.POSIX_SPAWN_DUP2, fd, fd) for fd in (orders["listener"], *orders["channel"])]
        pid = os.posix_spawn(sys.executable, command, os.environ, file_actions=kept, setpgroup=0)
    return Child(pid, listener, ours)


def _orders(
    listener: socket.socket, channel: Ends, tls: Tls | None, log_format: logs.Format
) -> worker.Orders:
    return worker.Orders(
        listener=listener.fileno(),
        channel=[end.fileno() for end in channel],
        tls=asdict(tls) if tls else None,
        log_format=log_format,
    )

"""The process that `lutlock serve` becomes: it holds custody, and keeps the workers running."""

import asyncio
import gc
import logging
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from lutlock.server import launching, logs
from lutlock.server.launching import Child
from lutlock.server.listening import Listeners
from lutlock.server.tls import Tls
from lutlock.server.worker import DRAIN_SECONDS, NOTICE_SECONDS
from lutlock_service import channel
from lutlock_service.errors import SetupError
from lutlock_service.metrics.custodian import MeteredCustodian

_RESTART_SECONDS = 0.5
_STOP_SECONDS = NOTICE_SECONDS + DRAIN_SECONDS + 3
_EXIT_SECONDS = 1

logger = logging.getLogger(__name__)


class Parent:
    def __init__(
        self,
        custodian: MeteredCustodian,
        listeners: Listeners,
        workers: list[Child],
        log_format: logs.Format,
    ) -> None:
        self._custodian = custodian
        self._meter = custodian.meter
        self._listeners = listeners
        self._log_format = log_format
        self._stopping = asyncio.Event()
        self._workers = set(workers)

    async def serve(self, before_closing: Callable[[], None]) -> None:
        """Until SIGINT or SIGTERM, after which requests under way are finished."""
        logs.watch_loop()
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, self._stopping.set)
        if tls := self._listeners.tls:
            self._check(tls)
            loop.add_signal_handler(signal.SIGHUP, self._reload, tls)
        gc.freeze()
        gc.set_threshold(20_000)  # Above what one commit allocates.
        async with self._custodian.running(), asyncio.TaskGroup() as keepers:
            for worker in self._workers:
                keepers.create_task(self._keep(worker))
            logger.info("Listening on %s", self._listeners.url)
            await self._stopping.wait()
            before_closing()  # The keepers, which close the port, wake after this.
            logger.info("Stopping once the requests under way have been answered")

    def _check(self, tls: Tls) -> None:
        expiry = self._meter.certificate_expiry = tls.check()
        if expiry < datetime.now(UTC):
            logger.error("The TLS certificate expired on %s", expiry.date())

    def _reload(self, tls: Tls) -> None:
        """A restart would do as well, but would seal a store that opens with shares."""
        try:
            self._check(tls)
        except (SetupError, OSError) as error:
            logger.error("The TLS files in use are kept. %s", error)
            return
        for worker in self._workers:
            worker.signal(signal.SIGHUP)
        logger.info("Read the TLS files again")

    async def _keep(self, worker: Child) -> None:
        stop, listener = asyncio.create_task(self._stopping.wait()), worker.listener
        while True:
            status = await self._attend(worker, stop)
            if stop.done():
                return
            self._meter.worker_restarts += 1
            logger.error(
                "Worker %d ended with status %d, and is being replaced", worker.pid, status
            )
            if status > 0:  # It was not killed, so the next may fail too.
                _stop_listening(listener)
            if (await asyncio.wait([stop], timeout=_RESTART_SECONDS))[0]:
                listener.close()
                return
            worker = launching.spawn_worker(listener, self._listeners.tls, self._log_format)
            self._workers.add(worker)

    async def _attend(self, worker: Child, stop: asyncio.Task[Any]) -> int:
        """Until it has ended. Returns its exit status."""
        serving = asyncio.create_task(channel.serve(self._custodian, worker.channel))
        await asyncio.wait([serving, stop], return_when=asyncio.FIRST_COMPLETED)
        if stop.done():
            worker.listener.close()  # Or new connections would wait for a worker that never comes.
            worker.signal(signal.SIGTERM)
            await asyncio.wait([serving], timeout=_STOP_SECONDS)
        self._workers.remove(worker)
        ended = asyncio.create_task(worker.status())
        if not (await asyncio.wait([ended], timeout=_EXIT_SECONDS))[0]:
            worker.signal(signal.SIGKILL)
        await serving
        return await ended


def _stop_listening(listener: socket.socket) -> None:
    """Until a worker listens again, connections go to the others or are refused. None hangs."""
    with suppress(OSError):
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, False)  # The port stays ours.
        listener.shutdown(socket.SHUT_RD)

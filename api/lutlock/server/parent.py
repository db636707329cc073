"""The process that `lutlock serve` becomes: it holds custody, and keeps the workers running."""

import asyncio
import gc
import json
import logging
import resource
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime

from lutlock.server import logs
from lutlock.server.listening import Listeners
from lutlock.server.orders import DRAIN_SECONDS, NOTICE_SECONDS, Orders
from lutlock.server.tls import Tls
from lutlock_service import channel
from lutlock_service.errors import SetupError
from lutlock_service.metrics.custodian import MeteredCustodian

_RESTART_SECONDS = 0.5
_STOP_SECONDS = NOTICE_SECONDS + DRAIN_SECONDS + 4
_OPEN_FILES = 65_536

logger = logging.getLogger(__name__)


class Parent:
    def __init__(
        self, custodian: MeteredCustodian, listeners: Listeners, log_format: logs.Format
    ) -> None:
        self._custodian = custodian
        self._meter = custodian.meter
        self._listeners = listeners
        self._log_format = log_format
        self._stopping = asyncio.Event()
        self._workers: set[asyncio.subprocess.Process] = set()

    async def serve(self, before_closing: Callable[[], None]) -> None:
        """Until SIGINT or SIGTERM, after which requests under way are finished."""
        logs.watch_loop()
        _allow_many_connections()
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, self._stopping.set)
        if tls := self._listeners.tls:
            self._check(tls)
            loop.add_signal_handler(signal.SIGHUP, self._reload, tls)
        gc.freeze()
        async with self._custodian.running(), asyncio.TaskGroup() as keepers:
            for listener in self._listeners.sockets:
                keepers.create_task(self._keep_worker(listener))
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
            with suppress(ProcessLookupError):
                worker.send_signal(signal.SIGHUP)
        logger.info("Read the TLS files again")

    async def _keep_worker(self, listener: socket.socket) -> None:
        stop = asyncio.create_task(self._stopping.wait())
        while not stop.done():
            ours, theirs = socket.socketpair()
            with theirs:
                self._workers.add(worker := await self._start_worker(listener, theirs))
            serving = asyncio.create_task(channel.serve(self._custodian, ours))
            await asyncio.wait([serving, stop], return_when=asyncio.FIRST_COMPLETED)
            if stop.done():
                listener.close()  # Or new connections would wait for a worker that never comes.
            with suppress(ProcessLookupError):
                worker.terminate()
                await asyncio.wait([serving], timeout=_STOP_SECONDS)
                worker.kill()
            status = await worker.wait()
            self._workers.remove(worker)
            await serving
            if not stop.done():
                self._meter.worker_restarts += 1
                logger.error(
                    "Worker %d ended with status %d, and is being replaced", worker.pid, status
                )
                await asyncio.wait([stop], timeout=_RESTART_SECONDS)

    async def _start_worker(
        self, listener: socket.socket, channel_end: socket.socket
    ) -> asyncio.subprocess.Process:
        tls = self._listeners.tls
        orders = Orders(
            listener=listener.fileno(),
            channel=channel_end.fileno(),
            tls=asdict(tls) if tls else None,
            log_format=self._log_format,
        )
        # -P keeps the working directory off the import path.
        command = (sys.executable, "-P", "-m", "lutlock.server.worker", json.dumps(orders))
        return await asyncio.create_subprocess_exec(
            *command, pass_fds=(orders["listener"], orders["channel"]), start_new_session=True
        )


def _allow_many_connections() -> None:
    """The usual soft limit of 1,024 files is below a worker's limit on connections."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))

"""The process that `lutlock serve` becomes: it holds custody, and keeps the workers running."""

import asyncio
import gc
import logging
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress

from lutlock_service import channel
from lutlock_service.custodian import Custodian
from lutlock_service.errors import SetupError

HOST = "127.0.0.1"
"""There is no TLS, so tokens and secrets must not leave the machine."""

_RESTART_SECONDS = 0.5
_STOP_SECONDS = 10

logger = logging.getLogger(__name__)


def listen(port: int, workers: int) -> list[socket.socket]:
    """One socket a worker, so that the kernel spreads connections evenly.

    The parent keeps them open, so connections wait while a worker is being replaced.
    """
    try:
        # Without SO_REUSEPORT, this fails where the others would quietly share another's port.
        with socket.create_server((HOST, port)) as probe:
            address = probe.getsockname()
        return [socket.create_server(address, reuse_port=True) for _ in range(workers)]
    except OSError as error:
        raise SetupError(f"Cannot listen: {error.strerror}. Choose another --port.") from None


async def serve(custodian: Custodian, listeners: Sequence[socket.socket]) -> None:
    """Until SIGINT or SIGTERM, after which requests under way are finished."""
    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    gc.freeze()
    async with custodian.running(), asyncio.TaskGroup() as workers:
        for listener in listeners:
            workers.create_task(_keep_worker(custodian, listener, stopping))
        logger.info("Listening on http://%s:%d", *listeners[0].getsockname())


async def _keep_worker(
    custodian: Custodian, listener: socket.socket, stopping: asyncio.Event
) -> None:
    stop = asyncio.create_task(stopping.wait())
    while not stop.done():
        ours, theirs = socket.socketpair()
        with theirs:
            inherited = (listener.fileno(), theirs.fileno())
            # -P keeps the working directory off the import path.
            command = (sys.executable, "-P", "-m", "lutlock.server.worker", *map(str, inherited))
            worker = await asyncio.create_subprocess_exec(
                *command, pass_fds=inherited, start_new_session=True
            )
        serving = asyncio.create_task(channel.serve(custodian, ours))
        await asyncio.wait([serving, stop], return_when=asyncio.FIRST_COMPLETED)
        with suppress(ProcessLookupError):
            worker.terminate()
            await asyncio.wait([serving], timeout=_STOP_SECONDS)
            worker.kill()
        status = await worker.wait()
        await serving
        if not stop.done():
            logger.error(
                "Worker %d ended with status %d, and is being replaced", worker.pid, status
            )
            await asyncio.wait([stop], timeout=_RESTART_SECONDS)

"""A process that answers HTTP. The parent starts it with two sockets: a listener and a channel."""

import gc
import os
import signal
import socket
import sys

import uvicorn
import uvloop

from lutlock.server import logs
from lutlock.server.app import create_app
from lutlock_service import core_dumps
from lutlock_service.channel import RemoteCustody

DRAIN_SECONDS = 5


async def _serve(listener: socket.socket, channel: socket.socket) -> None:
    custody = await RemoteCustody.over(channel)
    # Without the parent nothing can be committed, so there is nothing worth finishing.
    custody.connected.add_done_callback(lambda task: task.cancelled() or os._exit(1))
    config = uvicorn.Config(
        create_app(custody),
        http="httptools",
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,  # Longer than clients' pools keep a connection, so they close it.
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    # Requests make few cycles, and a full collection over the imports would stall them all.
    gc.freeze()
    gc.set_threshold(20_000)
    await uvicorn.Server(config).serve([listener])


if __name__ == "__main__":
    core_dumps.forbid()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # uvicorn raises it again after draining.
    logs.start()
    uvloop.run(_serve(*(socket.socket(fileno=int(number)) for number in sys.argv[1:])))

"""A process that answers HTTP. As a program, its one argument is its `Orders`, as JSON."""

import asyncio
import gc
import json
import logging
import os
import resource
import signal
import socket
import sys
from contextlib import suppress
from typing import Any, NoReturn, TypedDict, cast

import uvicorn
import uvloop

from lutlock.server import logs
from lutlock.server.app import create_app
from lutlock.server.connection import HEAD_SECONDS, Connection
from lutlock.server.metrics import MetricsRoute
from lutlock.server.tls import Tls
from lutlock_service import core_dumps
from lutlock_service.channel import Ends, RemoteCustody
from lutlock_service.errors import SetupError

NOTICE_SECONDS = 1
"""For this long after SIGTERM, requests are still taken, and each reply closes its connection."""

DRAIN_SECONDS = 5
"""For this long after that, requests under way may finish."""

_OPEN_FILES = 65_536

logger = logging.getLogger("lutlock.server.worker")


class Orders(TypedDict):
    """They hold no secret. Keys come over the channel."""

    listener: int
    channel: list[int]
    tls: dict[str, Any] | None
    log_format: str


class Worker(uvicorn.Server):
    def __init__(self, custody: RemoteCustody, listener: socket.socket, tls: Tls | None) -> None:
        app, self._metrics = create_app(custody), MetricsRoute(custody)
        app.router.routes.append(self._metrics)
        config = uvicorn.Config(
            app,
            http=Connection,  # Only so that uvicorn loads none of its own: see `_listen`.
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_lame_duck=NOTICE_SECONDS,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        super().__init__(config)
        self._app = app.dispatch
        self._listener = listener
        self._tls = tls
        self._reload = False
        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, self._ask_to_reload)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([])
        await self._listen()

    async def on_tick(self, counter: int) -> bool:
        """Ten times a second."""
        if counter % 10 == 0:
            for connection in list(self.server_state.connections):
                cast(Connection, connection).tick()
            await self._metrics.report()
            # Cycles are few but heavy: a refusal's holds its body, and a TLS connection's 256 KiB.
            gc.collect(1 if counter % 600 else 2)
        if self._reload:
            self._reload = False
            try:
                await self._listen()
            except SetupError as error:
                logger.error("The TLS files in use are kept. %s", error)
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._listener.close()
        if not self.server_state.connections:
            self.config.timeout_lame_duck = 0
        await super().shutdown()

    def _ask_to_reload(self) -> None:
        self._reload = True

    async def _listen(self) -> None:
        """With the TLS files as they are now. Connections that are open stay as they were."""
        context = self._tls.context() if self._tls else None
        server = await asyncio.get_running_loop().create_server(
            lambda: Connection(
                self._app, self.lifespan.state, self.server_state, self._metrics.traffic
            ),
            sock=self._listener.dup(),
            backlog=self.config.backlog,
            ssl=context,
            ssl_handshake_timeout=HEAD_SECONDS if context else None,
            ssl_shutdown_timeout=DRAIN_SECONDS / 2 if context else None,
        )
        for earlier in self.servers:
            earlier.close()
        self.servers = [server]


async def _serve(orders: Orders) -> None:
    logs.watch_loop()
    custody = await RemoteCustody.over(
        Ends(*(socket.socket(fileno=fd) for fd in orders["channel"]))
    )
    # Without the parent nothing can be committed, so there is nothing worth finishing.
    custody.orphaned.add_done_callback(lambda _: os._exit(1))
    tls = Tls(**orders["tls"]) if orders["tls"] else None
    worker = Worker(custody, socket.socket(fileno=orders["listener"]), tls)
    # Requests make few cycles, and a full collection over the imports would stall them all.
    gc.freeze()
    gc.set_threshold(20_000)
    await worker.serve()


def _allow_many_connections() -> None:
    """The usual soft limit of 1,024 files is below the limit on connections."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))


def main(orders: Orders) -> NoReturn:
    """It never returns or raises: in a fork, its callers are the parent's."""
    status = 1
    try:
        core_dumps.forbid()
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # uvicorn raises it again after draining.
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # A replacement logs from the background.
        logs.start(logs.Format(orders["log_format"]))
        _allow_many_connections()
        uvloop.run(_serve(orders))
        status = 0
    except SetupError as error:
        logger.error("%s", error)
    except Exception:
        logger.critical("The process failed", exc_info=True)
    finally:
        os._exit(status)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))

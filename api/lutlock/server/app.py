"""The FastAPI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache, cached_property
from http import HTTPStatus
from typing import cast

from fastapi import FastAPI
from pydantic_core import to_json
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from lutlock.server import pages
from lutlock.server.examples import illustrated
from lutlock.server.kms.route import KmsRoute
from lutlock.server.lean_route import RawRoute, new_request_id, send_reply
from lutlock.server.router import Router
from lutlock.server.routes import (
    aliases,
    audit,
    batch,
    decrypt,
    devices,
    ecdh,
    keys,
    life_cycle,
    seal,
    signatures,
    status,
    tokens,
)
from lutlock_service.custody import Custody
from lutlock_service.errors import Refusal
from lutlock_service.gate import Gate


class App(FastAPI):
    """It has no middleware: a lean route answers its own errors and limits its own body."""

    @cached_property
    def dispatch(self) -> ASGIApp:
        return Router(cast(list[Route], self.routes)).dispatch

    def build_middleware_stack(self) -> ASGIApp:
        return lambda scope, *io: (self.dispatch if scope["type"] == "http" else self.router)(
            scope, *io
        )


class _Document(RawRoute):
    def __init__(self, app: FastAPI) -> None:
        super().__init__("/openapi.json", "GET")
        self._json = cache(lambda: to_json(illustrated(app.openapi())) + b"\n")

    async def answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send_reply(send, HTTPStatus.OK, b"application/json", self._json(), new_request_id())


def create_app(custody: Custody) -> App:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[dict[str, Gate]]:
        gate = Gate(custody)
        with suppress(Refusal):  # It may be sealed.
            await gate.open()
        yield {"gate": gate}
        await gate.close()

    app = App(
        title="Lutlock",
        summary="A hardware security module with a REST API",
        version=status.VERSION,
        lifespan=lifespan,
        redirect_slashes=False,
        # FastAPI's own pages load scripts from the internet, and its telemetry could export input.
        openapi_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )

    # Routes are tried in order, so the busiest come first. `include_router` would add a layer.
    for resource in (
        ecdh,
        signatures,
        decrypt,
        keys,
        batch,
        life_cycle,
        aliases,
        tokens,
        audit,
        devices,
        status,
        seal,
    ):
        app.router.routes.extend(resource.router.routes)
    app.router.routes.extend([KmsRoute(), *pages.routes(), _Document(app)])
    return app

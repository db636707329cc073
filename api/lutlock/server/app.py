"""The FastAPI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from fastapi import FastAPI
from starlette.types import ASGIApp, Receive, Scope, Send

from lutlock.server import pages
from lutlock.server.examples import illustrated
from lutlock.server.kms.route import KmsRoute
from lutlock.server.lean_route import LeanRoute, new_request_id, send_problem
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
from lutlock_service.errors import Code, Refusal
from lutlock_service.gate import Gate


class _App(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        """None: a lean route answers its own errors and limits its own body."""
        return self.router


def create_app(custody: Custody) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[dict[str, Gate]]:
        gate = Gate(custody)
        with suppress(Refusal):  # It may be sealed.
            await gate.open()
        yield {"gate": gate}
        await gate.close()

    app = _App(
        title="Lutlock",
        summary="A hardware security module with a REST API",
        version=status.VERSION,
        lifespan=lifespan,
        redirect_slashes=False,
        # FastAPI's own pages load scripts from the internet, and its telemetry could export input.
        openapi_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )

    async def openapi() -> dict[str, Any]:
        return illustrated(app.openapi())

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
    app.router.routes.extend([KmsRoute(), *pages.routes()])
    app.router.routes.append(LeanRoute("/openapi.json", openapi, include_in_schema=False))
    app.router.default = _no_route
    return app


async def _no_route(_scope: Scope, _receive: Receive, send: Send) -> None:
    refusal = Refusal(Code.ROUTE_NOT_FOUND, "No route has that path. /openapi.json lists them.")
    await send_problem(send, refusal, new_request_id())

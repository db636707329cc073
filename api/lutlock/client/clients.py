"""The two clients: one API, over blocking and over asynchronous connections."""

from typing import TYPE_CHECKING, Self, Unpack

import httpx

from lutlock.client.api import Api
from lutlock.client.scripts import Awaiting, Blocking
from lutlock.client.settings import Options, Settings
from lutlock.client.wire import Wire

if TYPE_CHECKING:
    from lutlock.client.private_key import RemotePrivateKey

_MOST_IN_FLIGHT = 8
"""httpx's pool goes through every waiting request at each event, so the rest wait outside it."""


class Client(Api, Blocking):
    """Keeps its connections open until it is closed. Threads may share one."""

    def __init__(self, url: str | None = None, **options: Unpack[Options]) -> None:
        self._wire = Wire(Settings.read(url, options))
        self._http = httpx.Client(**self._wire.settings.for_httpx())

    def private_key(self, key: str) -> "RemotePrivateKey":
        """The key as cryptography's `EllipticCurvePrivateKey`. An alias is resolved now, once."""
        from lutlock.client.private_key import RemotePrivateKey

        return RemotePrivateKey(self, self.get_public_key(key, "der"))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, request: httpx.Request) -> httpx.Response:
        return self._http.send(request)


class AsyncClient(Api, Awaiting):
    """`Client`, with `await` for each call and `async for` over each list."""

    def __init__(self, url: str | None = None, **options: Unpack[Options]) -> None:
        import asyncio  # The command would start later for it.

        self._wire = Wire(Settings.read(url, options))
        self._http = httpx.AsyncClient(**self._wire.settings.for_httpx())
        self._turns = asyncio.Semaphore(_MOST_IN_FLIGHT)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _send(self, request: httpx.Request) -> httpx.Response:
        async with self._turns:
            return await self._http.send(request)

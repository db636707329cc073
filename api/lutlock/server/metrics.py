"""`/metrics`, which any worker answers with the parent's figures."""

from http import HTTPStatus

from starlette.types import Receive, Scope, Send

from lutlock.server.lean_route import RawRoute, new_request_id, send_reply
from lutlock_service.channel import RemoteCustody
from lutlock_service.metrics.traffic import Traffic

_MEDIA_TYPE = b"text/plain; version=0.0.4; charset=utf-8"


class MetricsRoute(RawRoute):
    def __init__(self, custody: RemoteCustody) -> None:
        super().__init__("/metrics", "GET")
        self.traffic = Traffic()
        """This worker's, since it last reported."""
        self._custody = custody

    async def report(self) -> None:
        if self.traffic.statuses:
            await self._custody.report(self.traffic.take())

    async def answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.report()
        text = await self._custody.metrics()
        await send_reply(send, HTTPStatus.OK, _MEDIA_TYPE, text, new_request_id())

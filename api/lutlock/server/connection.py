"""One HTTP connection, held to limits on size and time that uvicorn does not have.

No timer is set for a request that arrives whole. The worker calls `tick` once a second instead, so
time for which the worker itself was too busy to read is not held against a client.
"""

import asyncio
import time
from collections.abc import Awaitable
from typing import Any

import httptools
from pydantic_core import to_json
from starlette.types import Message, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from lutlock.server import problems
from lutlock.server.lean_route import BODY_LIMIT, new_request_id, send_problem
from lutlock_service.errors import Code, Refusal
from lutlock_service.metrics.traffic import Traffic

HEAD_LIMIT = 32 * 1024
HEAD_SECONDS = 10
BODY_SECONDS = 10
IDLE_SECONDS = 75
"""Longer than clients' pools keep a connection, so that it is they who close it."""

IN_FLIGHT_LIMIT = 1024
CONNECTION_LIMIT = 4096
PIPELINE_LIMIT = 64

_ANSWERED_WHEN_BUSY = ("/healthz", "/metrics")


class Connection(HttpToolsProtocol):
    def __init__(self, traffic: Traffic, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._traffic = traffic
        self._routes: Any = self.app
        self._seconds_left = HEAD_SECONDS
        self._in_head = False
        self._unparsed = 0
        """Bytes received since the parser last finished a head or gave some of a body."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        if len(self.connections) > CONNECTION_LIMIT:
            self._hang_up(_busy(f"{CONNECTION_LIMIT} connections"))

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.app = self._routes  # A method of its own would make it a cycle.

    def tick(self) -> None:
        is_our_turn = self.cycle and not self.cycle.response_complete and not self.flow.write_paused
        if is_our_turn and not self.transport.is_closing():
            return
        self._seconds_left -= 1
        if self._seconds_left >= 0:
            return
        if self.transport.is_closing():
            self.transport.abort()
        elif self._in_head:
            self._hang_up(_too_slow("headers", HEAD_SECONDS))
        else:
            self.transport.close()

    def data_received(self, data: bytes) -> None:
        self._unparsed += len(data)
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            self._ignore_upgrade(data[upgrade.args[0] :])
        except httptools.HttpParserError as error:
            refusal = error.__context__  # What a callback raised.
            self._hang_up(refusal if isinstance(refusal, Refusal) else _not_http())
        else:
            if self._unparsed > HEAD_LIMIT:
                self._hang_up(_head_too_large())

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._in_head, self._seconds_left = True, HEAD_SECONDS

    def on_headers_complete(self) -> None:
        may_be_long = self._unparsed > HEAD_LIMIT
        if may_be_long and len(self._head()) > HEAD_LIMIT:
            raise _head_too_large()
        if len(self.pipeline) >= PIPELINE_LIMIT:
            raise _busy(f"{PIPELINE_LIMIT} requests waiting on one connection")
        self._in_head, self._seconds_left, self._unparsed = False, BODY_SECONDS, 0
        if not self.parser.should_upgrade():
            self.app = self._serve if len(self.tasks) < IN_FLIGHT_LIMIT else self._shed
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._seconds_left, self._unparsed = IDLE_SECONDS, 0
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def on_response_complete(self) -> None:
        if self.pipeline:
            super().on_response_complete()
        elif not self.transport.is_closing():
            self.flow.resume_reading()  # uvicorn would also set a timer, which `tick` replaces.

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        newest: Any = self.cycle
        if newest.more_body and newest.scope is scope:
            receive = self._limited(receive)
        await self._routes(scope, receive, self._counted(send))

    async def _shed(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] in _ANSWERED_WHEN_BUSY:
            await self._serve(scope, receive, send)
        else:
            refusal = _busy(f"{IN_FLIGHT_LIMIT} requests")
            await send_problem(self._counted(send), refusal, new_request_id())

    def _counted(self, send: Send) -> Send:
        traffic, start = self._traffic, time.monotonic()

        def count_and_send(message: Message) -> Awaitable[None]:
            if "status" in message:
                traffic.statuses[int(message["status"])] += 1
                traffic.durations.observe(time.monotonic() - start)
            return send(message)

        return count_and_send

    def _limited(self, receive: Receive) -> Receive:
        """For a body that is still on its way. The route records what this raises."""
        cycle, deadline = self.cycle, self.loop.time() + BODY_SECONDS
        length = dict(cycle.scope["headers"]).get(b"content-length", b"").lstrip(b"0")

        async def receive_in_time() -> Message:
            if int(length or 0) > BODY_LIMIT:
                detail = f"The body is over the limit of {BODY_LIMIT} bytes."
                raise Refusal(Code.BODY_TOO_LARGE, detail)
            try:
                async with asyncio.timeout_at(deadline):
                    return await receive()
            except TimeoutError:
                cycle.keep_alive = False
                raise _too_slow("body", BODY_SECONDS) from None

        return receive_in_time

    def _ignore_upgrade(self, rest: bytes) -> None:
        """Java's client offers HTTP/2 in this way, and the parser would then drop the body."""
        if self.parser.get_method() == b"CONNECT":
            self._hang_up(_not_http())
            return
        self.headers = [header for header in self.headers if header[0] != b"upgrade"]
        head, self.parser = self._head(), httptools.HttpRequestParser(self)
        self.data_received(head + rest)

    def _head(self) -> bytes:
        version = self.parser.get_http_version().encode()
        first_line = b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)
        return b"\r\n".join([first_line, *map(b": ".join, self.headers), b"", b""])

    def _hang_up(self, refusal: Refusal) -> None:
        """With a last reply, unless the client would take it for that of an earlier request."""
        cycle, problem = self.cycle, problems.problem(refusal)
        if self.transport.is_closing():
            return
        is_unanswered = cycle and not cycle.response_complete
        if not is_unanswered or (cycle.more_body and not self.pipeline):
            self._traffic.statuses[problem.status] += 1
            body = to_json(problem) + b"\n"
            self.transport.write(
                b"%scontent-type: %s\r\ncontent-length: %d\r\nconnection: close\r\n\r\n%s"
                % (STATUS_LINE[problem.status], problems.MEDIA_TYPE.encode(), len(body), body)
            )
        if is_unanswered:
            cycle.disconnected = True
        self.transport.close()


def _not_http() -> Refusal:
    return Refusal(Code.INVALID_REQUEST, "That is not a valid HTTP/1.1 request.")


def _head_too_large() -> Refusal:
    return Refusal(Code.HEADERS_TOO_LARGE, f"The URL and headers are over {HEAD_LIMIT} bytes.")


def _too_slow(part: str, seconds: int) -> Refusal:
    return Refusal(Code.REQUEST_TIMEOUT, f"The {part} did not arrive within {seconds} seconds.")


def _busy(limit: str) -> Refusal:
    return Refusal(Code.SERVER_BUSY, f"This worker is at its limit of {limit}. Try again.")

"""One HTTP/1.1 connection, parsed by httptools and held to limits on size and time.

It stands in for uvicorn's own, which has none of those limits and costs more than a signature.
Requests are answered one at a time, and the next waits while the client is not reading.

No timer is set for a request that arrives whole. The worker calls `tick` once a second instead, so
time for which the worker itself was too busy to read is not held against a client.
"""

import asyncio
from collections import deque
from collections.abc import Sequence
from http import HTTPStatus
from time import monotonic
from typing import Any
from urllib.parse import unquote

import httptools
from pydantic_core import to_json
from starlette.types import ASGIApp
from uvicorn.server import ServerState

from lutlock.server import problems
from lutlock.server.exchange import BODY_SECONDS, Exchange, too_slow
from lutlock.server.lean_route import Header, failure, new_request_id, send_problem
from lutlock_service.errors import Code, Refusal
from lutlock_service.metrics.traffic import Traffic

HEAD_LIMIT = 32 * 1024
HEAD_SECONDS = 10
IDLE_SECONDS = 75
"""Longer than clients' pools keep a connection, so that it is they who close it."""

IN_FLIGHT_LIMIT = 1024
CONNECTION_LIMIT = 4096
PIPELINE_LIMIT = 64

_ANSWERED_WHEN_BUSY = ("/healthz", "/metrics")
_STATUS_LINES = {each.value: f"HTTP/1.1 {each} {each.phrase}".encode() for each in HTTPStatus}
_CLOSE = b"connection: close\r\n"


class Connection(asyncio.Protocol):
    def __init__(
        self, app: ASGIApp, state: dict[str, Any], server: ServerState, traffic: Traffic
    ) -> None:
        self._app = app
        self._state = state
        self._server: Any = server  # Its types name only uvicorn's own protocols.
        self._traffic = traffic
        self._loop = asyncio.get_running_loop()
        self._parser: Any = _parser(self)
        self._url = b""
        self._headers: list[Header] = []
        self._in_head = False
        self._unparsed = 0
        """Bytes received since the parser last finished a head or gave some of a body."""
        self._seconds_left = HEAD_SECONDS
        self._arriving: Exchange | None = None
        self._waiting: deque[Exchange] = deque()
        self._serving: Exchange | None = None
        self._began = 0.0
        self._can_write = True

    # What the event loop calls.

    def connection_made(self, transport: Any) -> None:
        self._transport: asyncio.Transport = transport
        transport.set_write_buffer_limits(1)  # Or uvloop holds a reply until its round ends.
        self._server.connections.add(self)
        if len(self._server.connections) > CONNECTION_LIMIT:
            self._hang_up(_busy(f"{CONNECTION_LIMIT} connections"))

    def connection_lost(self, exc: Exception | None) -> None:
        self._server.connections.discard(self)
        if self._serving:
            self._serving.abandon()
        self._waiting.clear()
        self._parser = self._arriving = self._serving = None  # Each would make it a cycle.

    def data_received(self, data: bytes) -> None:
        self._unparsed += len(data)
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            self._ignore_upgrade(data[upgrade.args[0] :])
        except httptools.HttpParserError as error:
            refusal = error.__context__  # What a callback raised.
            self._hang_up(refusal if isinstance(refusal, Refusal) else _not_http())
        else:
            if self._unparsed > HEAD_LIMIT:
                self._hang_up(_head_too_large())

    def pause_writing(self) -> None:
        self._can_write = False

    def resume_writing(self) -> None:
        self._can_write = True
        self._go_on()

    # What the worker calls.

    def tick(self) -> None:
        if self._serving and not self._transport.is_closing():
            return
        self._seconds_left -= 1
        if self._seconds_left >= 0:
            return
        if self._transport.is_closing():
            self._transport.abort()
        elif self._in_head:
            self._hang_up(too_slow("headers", HEAD_SECONDS))
        else:
            self._transport.close()

    def retire(self, within: float) -> None:
        """Nothing to do: each reply looks at whether the server is stopping."""

    def shutdown(self) -> None:
        if self._serving:
            self._serving.keep_alive = False
        else:
            self._transport.close()

    # What the parser calls.

    def on_message_begin(self) -> None:
        self._url, self._headers = b"", []
        self._in_head, self._seconds_left = True, HEAD_SECONDS

    def on_url(self, url: bytes) -> None:
        self._url += url

    def on_header(self, name: bytes, value: bytes) -> None:
        if self._in_head:  # Trailers are ignored.
            self._headers.append((name.lower(), value.rstrip(b" \t")))

    def on_headers_complete(self) -> None:
        if self._unparsed > HEAD_LIMIT and len(self._head()) > HEAD_LIMIT:
            raise _head_too_large()
        if len(self._waiting) >= PIPELINE_LIMIT:
            raise _busy(f"{PIPELINE_LIMIT} requests waiting on one connection")
        self._in_head, self._seconds_left, self._unparsed = False, BODY_SECONDS, 0
        parser = self._parser
        if parser.should_upgrade():
            return
        url = httptools.parse_url(self._url)
        path = url.path.decode("ascii")
        scope = {
            "type": "http",
            "method": parser.get_method().decode(),
            "path": unquote(path) if "%" in path else path,
            "query_string": url.query or b"",
            "headers": self._headers,
            "state": self._state,
        }
        keep_alive = parser.should_keep_alive() and parser.get_http_version() != "1.0"
        self._arriving = Exchange(scope, keep_alive, self._transport, self._reply)
        if self._serving or not self._can_write:
            self._waiting.append(self._arriving)
            self._transport.pause_reading()
        else:
            self._start(self._arriving)

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        if self._arriving:
            self._arriving.add(body)

    def on_message_complete(self) -> None:
        self._seconds_left, self._unparsed = IDLE_SECONDS, 0
        if self._arriving:
            self._arriving.complete()
            self._arriving = None

    def _start(self, exchange: Exchange) -> None:
        self._serving, self._began = exchange, monotonic()
        tasks = self._server.tasks
        exchange.task = self._loop.create_task(self._serve(exchange, len(tasks) >= IN_FLIGHT_LIMIT))
        tasks.add(exchange.task)

    async def _serve(self, exchange: Exchange, is_busy: bool) -> None:
        try:
            if is_busy and exchange.scope["path"] not in _ANSWERED_WHEN_BUSY:
                raise _busy(f"{IN_FLIGHT_LIMIT} requests")
            await self._app(exchange.scope, exchange.receive, exchange.send)
        except Exception as error:
            request_id = new_request_id()
            await send_problem(exchange.send, failure(error, request_id), request_id)
        finally:
            self._server.tasks.discard(exchange.task)

    def _reply(
        self, exchange: Exchange, status: int, headers: Sequence[Header], body: bytes
    ) -> None:
        self._serving = None
        self._traffic.durations.observe(monotonic() - self._began)
        is_last = not exchange.keep_alive or self._server.lame_duck
        self._write(status, headers, b"" if exchange.scope["method"] == "HEAD" else body, is_last)
        self._go_on()

    def _write(self, status: int, headers: Sequence[Header], body: bytes, is_last: bool) -> None:
        if self._transport.is_closing():
            return
        self._traffic.statuses[int(status)] += 1
        fields = map(b": ".join, [*self._server.default_headers, *headers])
        lines = (_STATUS_LINES[status], *fields, _CLOSE if is_last else b"", body)
        self._transport.write(b"\r\n".join(lines))
        if is_last:
            self._transport.close()

    def _go_on(self) -> None:
        if self._serving or self._transport.is_closing():
            return
        if not self._waiting:
            self._transport.resume_reading()
        elif self._can_write:
            self._start(self._waiting.popleft())

    def _ignore_upgrade(self, rest: bytes) -> None:
        """Java's client offers HTTP/2 in this way, and the parser would then drop the body."""
        if self._parser.get_method() == b"CONNECT":
            self._hang_up(_not_http())
            return
        self._headers = [header for header in self._headers if header[0] != b"upgrade"]
        head, self._parser = self._head(), _parser(self)
        self.data_received(head + rest)

    def _head(self) -> bytes:
        version = self._parser.get_http_version().encode()
        first_line = b"%s %s HTTP/%s" % (self._parser.get_method(), self._url, version)
        return b"\r\n".join([first_line, *map(b": ".join, self._headers), b"", b""])

    def _hang_up(self, refusal: Refusal) -> None:
        """With a last reply, unless the client would take it for that of another request."""
        if not self._waiting and self._serving is self._arriving:
            problem = problems.problem(refusal)
            body = to_json(problem) + b"\n"
            media_type = (b"content-type", problems.MEDIA_TYPE.encode())
            self._write(
                problem.status, [media_type, (b"content-length", b"%d" % len(body))], body, True
            )
        if self._serving:
            self._serving.abandon()
        self._transport.close()


def _parser(connection: Connection) -> httptools.HttpRequestParser:
    parser = httptools.HttpRequestParser(connection)
    # A request that asks to close the connection is answered, whatever follows it.
    parser.set_dangerous_leniencies(lenient_data_after_close=True)
    return parser


def _not_http() -> Refusal:
    return Refusal(Code.INVALID_REQUEST, "That is not a valid HTTP/1.1 request.")


def _head_too_large() -> Refusal:
    return Refusal(Code.HEADERS_TOO_LARGE, f"The URL and headers are over {HEAD_LIMIT} bytes.")


def _busy(limit: str) -> Refusal:
    return Refusal(Code.SERVER_BUSY, f"This worker is at its limit of {limit}. Try again.")

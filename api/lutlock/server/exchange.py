"""One request and its reply, as the `receive` and `send` of ASGI.

Every route sends its body whole and states its length, so a reply is one write.
"""

import asyncio
from collections.abc import Callable, Sequence

from starlette.types import Message, Scope

from lutlock.server.lean_route import BODY_LIMIT, Header, body_too_large
from lutlock_service.errors import Code, Refusal

BODY_SECONDS = 10

_UNREAD_LIMIT = 64 * 1024


class Exchange:
    task: asyncio.Task[None]

    def __init__(
        self,
        scope: Scope,
        keep_alive: bool,
        transport: asyncio.Transport,
        reply: Callable[[Exchange, int, Sequence[Header], bytes], None],
    ) -> None:
        self.scope = scope
        self.keep_alive = keep_alive
        self.is_whole = False
        """Whether the body has all arrived."""
        self.is_over = False
        """Whether it has been answered, or no longer can be."""
        self._body = b""
        self._deadline = 0.0
        self._arrival: asyncio.Event | None = None
        self._transport = transport
        self._reply = reply

    def add(self, body: bytes) -> None:
        if not self.is_over:
            self._body += body
            if len(self._body) > _UNREAD_LIMIT:
                self._transport.pause_reading()
            if self._arrival:
                self._arrival.set()

    def complete(self) -> None:
        self.is_whole = True
        if self._arrival:
            self._arrival.set()

    def abandon(self) -> None:
        self.is_over = True
        self.complete()

    async def receive(self) -> Message:
        if not self.is_whole:
            await self._wait_for_more()
        if self.is_over:
            return {"type": "http.disconnect"}
        body, self._body = self._body, b""
        return {"type": "http.request", "body": body, "more_body": not self.is_whole}

    async def send(self, message: Message) -> None:
        if "status" in message:
            self._start = message
        elif not self.is_over:
            self.is_over = True
            if not self.is_whole and self._is_body_held_back():
                self.keep_alive = False  # The next request would be taken for the body.
            self._reply(self, self._start["status"], self._start["headers"], message["body"])

    def _is_body_held_back(self) -> bool:
        """Whether the client still waits to be asked for it."""
        expectation = dict(self.scope["headers"]).get(b"expect", b"").lower()
        return expectation == b"100-continue" and not (self._arrival or self._body)

    async def _wait_for_more(self) -> None:
        """The route records what this raises."""
        if self._arrival is None:
            length = dict(self.scope["headers"]).get(b"content-length", b"")
            if int(length.lstrip(b"0") or 0) > BODY_LIMIT:
                raise body_too_large(BODY_LIMIT)
            if self._is_body_held_back():
                self._transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            self._arrival = asyncio.Event()
            self._deadline = asyncio.get_running_loop().time() + BODY_SECONDS
        if not self._body:
            self._arrival.clear()
            self._transport.resume_reading()
            try:
                async with asyncio.timeout_at(self._deadline):
                    await self._arrival.wait()
            except TimeoutError:
                self.keep_alive = False
                raise too_slow("body", BODY_SECONDS) from None


def too_slow(part: str, seconds: int) -> Refusal:
    return Refusal(Code.REQUEST_TIMEOUT, f"The {part} did not arrive within {seconds} seconds.")

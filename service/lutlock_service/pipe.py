"""Messages between a worker and its parent.

The socket is one end of a pair that the worker inherits. It has no name, so no third process can
connect to it. Both ends run the same code as the same user, which is why pickle is safe here.
"""

import asyncio
import pickle
import socket
import struct
from collections.abc import Callable
from typing import Any

_LENGTH = struct.Struct(">I")


class Pipe(asyncio.Protocol):
    def __init__(self, receive: Callable[[Any], None]) -> None:
        self.closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._receive = receive
        self._unread = bytearray()

    async def open(self, end: socket.socket) -> None:
        await asyncio.get_running_loop().create_unix_connection(lambda: self, sock=end)

    def send(self, message: object) -> None:
        if not self._transport.is_closing():
            data = pickle.dumps(message)
            self._transport.write(_LENGTH.pack(len(data)) + data)

    def close(self) -> None:
        self._transport.close()

    def connection_made(self, transport: Any) -> None:
        self._transport: asyncio.Transport = transport
        transport.set_write_buffer_limits(0)  # Or uvloop holds data until its round ends.

    def connection_lost(self, exc: Exception | None) -> None:
        if not self.closed.cancelled():
            self.closed.set_result(None)

    def data_received(self, data: bytes) -> None:
        unread = self._unread
        unread += data
        while len(unread) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(unread)[0]
            if len(unread) < end:
                break
            message = pickle.loads(unread[_LENGTH.size : end])
            del unread[:end]
            self._receive(message)

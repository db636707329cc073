"""The far end of a pseudo-terminal, worked by the test: for what no sound device would do."""

import asyncio
import os
import tty
from typing import NamedTuple

from coincurve import PrivateKey

from lutlock_driver import frames
from lutlock_driver.commands import DESCRIPTION, Opcode, Profile, Status
from lutlock_driver.curves import SECP256K1
from lutlock_driver.device import Device
from lutlock_driver.keys import HostKey

from .responder import Responder

G = b"\x04" + SECP256K1.gx.to_bytes(32) + SECP256K1.gy.to_bytes(32)
ONE = HostKey(SECP256K1, (1).to_bytes(32))
IDENTITY = PrivateKey(b"puppet")


def description(profile=Profile.FAST, curves=1, condition=Status.OK, traits=0, identity=IDENTITY):
    return DESCRIPTION.pack(profile, curves, condition, traits, identity.public_key.format())


class Request(NamedTuple):
    number: int
    opcode: int
    payload: bytes


def encode_reply(number, payload=b"", status=Status.OK, version=frames.VERSION, flags=0, cycles=0):
    fields = (frames.REPLY_MAGIC, version, status, len(payload), flags, cycles, number)
    return frames.seal(frames.REPLY_HEADER.pack(*fields), payload)


class Puppet:
    def __init__(self):
        self._line, self._port = os.openpty()
        tty.setraw(self._port)
        self.url = f"serial://{os.ttyname(self._port)}"
        self._stream = asyncio.StreamReader()
        asyncio.get_running_loop().add_reader(
            self._line, lambda: self._stream.feed_data(os.read(self._line, 4096))
        )

    async def request(self):
        magic = frames.REQUEST_MAGIC.to_bytes(2)
        async with asyncio.timeout(30):
            await self._stream.readuntil(magic)
            header = magic + await self._stream.readexactly(frames.REQUEST_HEADER.size - 2)
            _, _, opcode, length, number = frames.REQUEST_HEADER.unpack(header)
            rest = await self._stream.readexactly(length + length % 2 + frames.CRC.size)
        return Request(number, opcode, rest[:length])

    def send(self, data):
        os.write(self._line, data)

    async def answer(self, payload=b"", **fields):
        request = await self.request()
        self.send(encode_reply(request.number, payload, **fields))
        return request

    async def answer_sealed(self, payload=b"", status=Status.OK):
        """The payload may be a function of the command's arguments."""
        request = await self.request()
        message = self._responder.open(request.payload)
        answer = bytes([status, 0]) + (payload(message[2:]) if callable(payload) else payload)
        self.send(encode_reply(request.number, self._responder.seal(request.payload, answer)))

    async def shake_hands(self, *, in_the_clear=None, status=Status.OK, **described):
        self._responder = Responder(IDENTITY)
        assert (await self.answer(in_the_clear or description(**described))).opcode == Opcode.INFO
        hello = await self.request()
        self.send(encode_reply(hello.number, self._responder.hello(hello.payload)))
        self._responder.confirm((await self.answer()).payload)
        await self.answer_sealed(description(**described), status)

    async def open(self, deadline=30, **described):
        opening = Device.open(self.url, deadline=deadline)
        return (await asyncio.gather(opening, self.shake_hands(**described)))[0]

    def unplug(self):
        if self._line is not None:
            asyncio.get_running_loop().remove_reader(self._line)
            os.close(self._line)
            os.close(self._port)
            self._line = None

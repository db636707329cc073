"""The pairing of requests with replies, over a transport in memory."""

import asyncio
import time

import pytest

from lutlock_driver.channel import Channel
from lutlock_driver.errors import DeviceFailure
from lutlock_driver.frames import QUEUE_DEPTH, REQUEST_HEADER, VERSION

from .puppet import encode_reply

pytestmark = pytest.mark.anyio


class Wire:
    def __init__(self):
        self.numbers = []
        self.incoming = asyncio.Queue()
        self.closed = False

    def send(self, frame):
        self.numbers.append(REQUEST_HEADER.unpack_from(frame)[-1])

    async def receive(self):
        return await self.incoming.get()

    def close(self):
        self.closed = True

    def answer(self, index, **fields):
        self.incoming.put_nowait(encode_reply(self.numbers[index], bytes([index]), **fields))


async def start(count, deadline=30):
    wire = Wire()
    channel = Channel(wire, deadline=deadline)
    calls = [asyncio.create_task(channel.call(1, b"")) for _ in range(count)]
    await asyncio.sleep(0)
    return wire, channel, calls


async def assert_all_fail(wire, channel, calls, reason):
    for call in [*calls, channel.call(1, b"")]:
        with pytest.raises(DeviceFailure, match=reason):
            await call
    assert wire.closed


async def test_the_devices_queue_is_kept_full_and_never_overfilled():
    wire, _, calls = await start(10)
    for index, call in enumerate(calls):
        assert len(wire.numbers) == min(10, index + QUEUE_DEPTH)
        wire.answer(index)
        assert (await call).payload == bytes([index])


async def test_a_cancelled_request_keeps_its_place_only_if_it_was_sent():
    wire, _, calls = await start(QUEUE_DEPTH + 2)
    calls[0].cancel()
    calls[QUEUE_DEPTH].cancel()
    await asyncio.sleep(0)
    assert len(wire.numbers) == QUEUE_DEPTH
    wire.answer(0)
    wire.answer(1)
    assert (await calls[1]).payload == b"\x01"
    assert wire.numbers[QUEUE_DEPTH:] == [wire.numbers[0] + QUEUE_DEPTH + 1]


async def test_a_reply_to_an_earlier_connection_is_dropped():
    earlier, *_ = await start(1)
    wire, _, [call] = await start(1)
    wire.incoming.put_nowait(b"noise" + encode_reply(earlier.numbers[0], b"late"))
    wire.answer(0)
    assert (await call).payload == b"\x00"


async def test_a_repeated_reply_is_dropped():
    wire, _, calls = await start(2)
    for index in (0, 0, 1):
        wire.answer(index)
    assert (await calls[1]).payload == b"\x01"


async def test_a_reply_out_of_turn_ends_the_channel():
    wire, *rest = await start(QUEUE_DEPTH + 1)
    wire.answer(1)
    await assert_all_fail(wire, *rest, "lost")


async def test_a_garbled_reply_ends_the_channel_without_a_wait():
    wire, *rest = await start(2, deadline=3600)
    wire.incoming.put_nowait(encode_reply(wire.numbers[0], b"ab").replace(b"ab", b"ba"))
    await assert_all_fail(wire, *rest, "garbled")


async def test_another_protocol_is_named():
    wire, *rest = await start(1)
    wire.answer(0, version=VERSION + 1)
    await assert_all_fail(wire, *rest, f"protocol {VERSION + 1}")


async def test_silence_ends_the_channel():
    await assert_all_fail(*await start(QUEUE_DEPTH + 1, deadline=0.02), "no reply within 0.02 s")


async def test_neither_idling_nor_waiting_in_the_queue_is_a_fault():
    wire, channel, calls = await start(12, deadline=0.1)
    for index in range(12):
        await asyncio.sleep(0.02)
        wire.answer(index)
    await asyncio.gather(*calls)
    await channel.ended(within=0.3)
    assert channel.failure is None


async def test_a_stall_of_the_host_is_no_fault():
    wire, _, [call] = await start(1, deadline=0.1)
    await asyncio.sleep(0.02)
    time.sleep(0.3)  # noqa: ASYNC251
    await asyncio.sleep(0.02)
    wire.answer(0)
    assert (await call).payload == b"\x00"


async def test_a_patient_request_outlasts_the_deadline_and_lends_nothing_to_the_next():
    wire = Wire()
    channel = Channel(wire, deadline=0.01)
    patient = asyncio.create_task(channel.call(1, b"", patience=100_000))
    hasty = asyncio.create_task(channel.call(1, b""))
    await channel.ended(within=0.1)
    wire.answer(0)
    assert (await patient).payload == b"\0"
    with pytest.raises(DeviceFailure, match=r"no reply within 0\.01 s"):
        await hasty

"""The mailbox's RTL, worked word by word, as a careless or dying host would work it."""

import asyncio
import random

import pytest

from lutlock_driver import address
from lutlock_driver.frames import FLUSH, ReplyDecoder, encode_request
from lutlock_driver.pcie import registers
from lutlock_driver.pcie.registers import BUFFER_SIZE, COUNTS, SLOTS, TICKET, WORD, Offset, Status
from lutlock_driver.pcie.simulated import SimulatedWindow
from tests.fpga.link.echo import ECHO, Trick

pytestmark = pytest.mark.anyio


class Host:
    def __init__(self, window):
        self.window = window
        self.longest = 0

    async def status(self):
        return Status(*await self.window.read(Offset.STATUS, WORD))

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not condition(status := await self.status()):
                pass
        return status

    async def settled(self):
        return await self.until(lambda status: not status.busy)

    async def begin(self):
        self.session = registers.next_session((await self.status()).session)
        self.rung = self.released = 0
        self.ticket(Offset.SESSION, 0)
        await self.until(lambda status: status.taken == 0)

    def ticket(self, offset, number):
        self.window.write(offset, TICKET.pack(self.session, number % COUNTS))

    def fill(self, number, frame):
        offset = registers.buffer(Offset.REQUESTS, number)
        self.window.write(offset, frame + bytes(-len(frame) % WORD))

    async def send(self, frame):
        await self.until(lambda status: (self.rung - status.taken) % COUNTS < SLOTS)
        self.fill(self.rung, frame)
        self.rung += 1
        self.ticket(Offset.DOORBELL, self.rung)

    async def reply_buffer(self, number):
        length = await self.window.read(Offset.LENGTHS + WORD * (number % SLOTS), WORD)
        data = await self.window.read(registers.buffer(Offset.REPLIES, number), BUFFER_SIZE)
        length = int.from_bytes(length, "little")
        self.longest = max(self.longest, length)
        assert not any(data[length:]), "an earlier reply was left in the buffer"
        return data[:length]

    async def drain(self):
        """Every reply that is still to come, as its number and payload."""
        stream = b""
        while True:
            status = await self.until(lambda s: not s.busy or s.filled != self.released % COUNTS)
            if status.filled == self.released % COUNTS:
                return [(reply.number, reply.payload) for reply in ReplyDecoder().feed(stream)]
            stream += await self.reply_buffer(self.released)
            self.released += 1
            self.ticket(Offset.RELEASE, self.released)

    async def everything(self):
        offsets = range(0, registers.WINDOW_SIZE, BUFFER_SIZE)
        return b"".join([await self.window.read(offset, BUFFER_SIZE) for offset in offsets])


@pytest.fixture
async def host(card):
    host = Host(SimulatedWindow(address.parse(card.url).path))
    await host.begin()
    yield host
    host.window.close()


def request(number, payload=b"ping"):
    return encode_request(number, ECHO, payload)


async def test_an_idle_window_shows_only_its_identity_version_and_status(host):
    host.fill(0, request(1, b"a secret"))
    await host.settled()
    expected = b"LUTL" + b"\x01\0\0\0" + b"\x01\0\0\0"
    assert await host.everything() == expected.ljust(registers.WINDOW_SIZE, b"\0")


async def test_a_reply_can_be_read_until_it_is_released_and_not_after(host):
    await host.send(request(1, b"a secret"))
    await host.settled()
    first = await host.everything()
    assert b"a secret" in first[Offset.REPLIES :]
    assert await host.everything() == first
    host.ticket(Offset.RELEASE, 1)
    assert not any((await host.everything())[Offset.SESSION :])


async def test_a_request_buffer_is_wiped_as_it_is_taken(host):
    for number in range(SLOTS):
        await host.send(request(number))
    assert len(await host.drain()) == SLOTS
    for _ in range(SLOTS):
        await host.send(b"")
    assert await host.drain() == []


async def test_any_write_may_be_repeated_at_any_later_time(host):
    seeded, made, write = random.Random(6), [], host.window.write

    def stutter(offset, data):
        if offset < Offset.REQUESTS:
            made.append((offset, data))
        write(offset, data)
        write(offset, data)
        for earlier in seeded.sample(made, min(len(made), 8)):
            write(*earlier)

    host.window.write = stutter
    for _ in range(3):
        await host.begin()
        for burst in range(5):
            sent = [(SLOTS * burst + n, seeded.randbytes(40)) for n in range(seeded.randint(1, 4))]
            for number, payload in sent:
                await host.send(request(number, payload))
            assert await host.drain() == sent
    assert (await host.status()).session == 4


async def test_only_the_next_number_of_this_session_counts(host):
    await host.send(request(1))
    before = await host.settled()
    host.fill(1, request(2))
    for offset, following in ((Offset.DOORBELL, 2), (Offset.RELEASE, 1)):
        for number in set(range(COUNTS)) - {following}:
            host.ticket(offset, number)
            await host.status()
        host.window.write(offset, TICKET.pack(host.session + 1, following))
    for session in (0, host.session, host.session + 2):
        host.window.write(Offset.SESSION, TICKET.pack(session, 0))
    assert await host.settled() == before
    assert await host.drain() == [(1, b"ping")]
    host.ticket(Offset.RELEASE, 2)  # Nothing has been filled under this number.
    await host.send(request(2))
    assert await host.drain() == [(2, b"ping")]


async def stall(host):
    """Fill every queue and buffer, by releasing nothing. Returns the numbers sent."""
    count = 4 * SLOTS - 1
    for number in range(count):
        await host.send(request(number))
    await host.until(lambda status: status.filled == SLOTS)
    return list(range(count))


async def test_a_host_that_is_slow_to_release_loses_nothing(host):
    sent = await stall(host)
    host.fill(sent[-1], request(99))  # That buffer has been rung, and is not ours.
    assert [number for number, _ in await host.drain()] == sent


async def test_a_new_session_recovers_from_a_host_that_died_with_everything_full(host):
    sent = await stall(host)
    await host.begin()
    late = [number for number, _ in await host.drain()]
    assert set(late) < set(sent[SLOTS:-1])
    for _ in range(SLOTS):
        await host.send(b"")
    await host.send(request(99))
    assert await host.drain() == [(99, b"ping")]


async def test_a_new_session_may_cut_a_frame_anywhere(host):
    for number in range(40):
        await host.send(request(0, bytes(range(256)) * 2))
        host.window.write(0, bytes(WORD * 5 * number))  # Only to let some cycles pass.
        await host.begin()
        await host.send(request(number + 1))
        assert (await host.drain())[-1] == (number + 1, b"ping")


BAD_FRAMES = {
    "a wrong CRC": request(7)[:-1] + b"\0",
    "cut short": request(7, bytes(512))[:20],
    "too long": b"\xa5\x4c\x01\x5a\xff\xff",
    "beginning at the buffer's end": bytes(len(FLUSH) - 4) + request(7, bytes(512))[:6],
    "a buffer of ones": b"\xff" * BUFFER_SIZE,
    "a buffer of headers": request(7, bytes(512))[:8] * (BUFFER_SIZE // 8),
}


@pytest.mark.parametrize("frame", BAD_FRAMES.values(), ids=BAD_FRAMES)
async def test_a_bad_frame_takes_nothing_from_its_neighbours(host, frame):
    for each in (request(1), frame, request(2)):
        await host.send(each)
    assert await host.drain() == [(1, b"ping"), (2, b"ping")]


async def test_replies_that_come_with_no_pause_are_cut_at_a_buffer_and_lose_nothing(host):
    sent = [(number, random.Random(number).randbytes(512)) for number in range(3 * SLOTS)]
    for number, payload in sent:
        await host.send(request(number, payload))
    await host.until(lambda status: status.taken >= len(sent) - 1)  # The link has a backlog.
    assert await host.drain() == sent
    assert host.longest == BUFFER_SIZE


async def test_it_is_busy_until_a_slow_reply_is_in_its_buffer(host):
    await host.send(encode_request(1, Trick.SLOW, b""))
    assert (await host.settled()).filled == 1


async def test_sessions_wrap_round_without_0(host):
    for session in [*range(2, COUNTS), 1, 2]:
        host.window.write(Offset.SESSION, TICKET.pack(session, 0))
        assert (await host.status()).session == session

"""The driver's mailbox against the RTL's, through each of the three windows."""

import asyncio
import random
import signal

import pytest

from lutlock_driver import address
from lutlock_driver.channel import Channel
from lutlock_driver.errors import DeviceFailure
from lutlock_driver.pcie import registers
from lutlock_driver.pcie.mailbox import Mailbox
from lutlock_driver.pcie.registers import COUNTS, TICKET, Offset
from lutlock_driver.pcie.simulated import SimulatedWindow
from lutlock_driver.pcie.sysfs import MappedWindow
from lutlock_driver.pcie.xdma import XdmaWindow
from lutlock_fpga.simulator import launcher
from tests.driver.sysfs_card import lay_out
from tests.fpga.link.echo import ECHO, Trick

from .echo_card import connect

pytestmark = pytest.mark.anyio


def window_of(card):
    return SimulatedWindow(address.parse(card.url).path)


class Wired:
    """A window on a plain file, with the RTL behind the file: each access passes through it."""

    def __init__(self, window, file, rtl):
        self.name, self._window, self._file, self._rtl = window.name, window, file, rtl

    async def read(self, offset, size):
        self._file.seek(offset)
        self._file.write(await self._rtl.read(offset, size))
        return await self._window.read(offset, size)

    def write(self, offset, data):
        self._window.write(offset, data)
        self._file.seek(offset)
        self._rtl.write(offset, self._file.read(len(data)))

    def close(self):
        self._window.close()
        self._rtl.close()


async def echoes(channel, lengths):
    payloads = [random.Random(length).randbytes(length) for length in lengths]
    replies = await asyncio.gather(*(channel.call(ECHO, payload) for payload in payloads))
    assert [reply.payload for reply in replies] == payloads


async def test_every_length_comes_back_while_the_counts_wrap_round(card):
    with connect(card.url) as channel:
        await echoes(channel, range(2 * COUNTS + 1))


@pytest.mark.parametrize("scheme", ["pcie", "xdma"])
async def test_a_real_window_carries_frames_through_a_file(card, tmp_path, scheme):
    bar = lay_out(tmp_path) / "resource0"
    window = MappedWindow(bar.parent) if scheme == "pcie" else XdmaWindow(bar)
    with (
        bar.open("r+b", buffering=0) as file,
        connect(Mailbox(Wired(window, file, window_of(card)))) as channel,
    ):
        await echoes(channel, [0, 1, 2, 3, 156, 511, 512, 90, 4])


async def test_a_late_reply_is_not_taken_by_the_next_host(card):
    for _ in range(3):
        with connect(card.url) as channel:
            await echoes(channel, [4])
            calls = [asyncio.create_task(channel.call(Trick.SLOW, b"old")) for _ in range(4)]
            await calls[0]
        await asyncio.gather(*calls, return_exceptions=True)


async def test_closing_ends_the_session_and_so_wipes_the_buffers(card):
    with connect(card.url) as channel:
        await echoes(channel, [4])
    window = window_of(card)
    assert registers.Status(*await window.read(Offset.STATUS, 4)).session == 2
    window.close()


async def polling_stops(window):
    reads, read = ["none yet"], window.read
    window.read = lambda *access: reads.append(access) or read(*access)
    async with asyncio.timeout(60):
        while reads:
            reads.clear()
            await asyncio.sleep(0.2)


async def test_an_idle_card_is_not_polled(card):
    window = window_of(card)
    with connect(Mailbox(window)) as channel:
        await echoes(channel, [4])
        await polling_stops(window)
        await echoes(channel, [4])


async def test_a_card_has_one_owner(card):
    with connect(card.url), pytest.raises(DeviceFailure, match="another program is using it"):
        address.parse(card.url).open()


async def test_a_card_that_is_taken_over_gets_no_more_writes(card):
    window, writes = window_of(card), []
    with connect(Mailbox(window)) as channel:
        await echoes(channel, [4])
        window.write(Offset.SESSION, TICKET.pack(2, 0))
        await polling_stops(window)
        window.write = lambda *access: writes.append(access)
        with pytest.raises(DeviceFailure, match="was reset, or another program took it"):
            await echoes(channel, [4])
    assert writes == []


async def test_a_card_that_is_killed(card):
    with connect(card.url) as channel:
        await echoes(channel, [4])
        card.process.kill()
        card.process.wait()
        with pytest.raises(DeviceFailure, match="has vanished"):
            await echoes(channel, [4])
    with pytest.raises(DeviceFailure, match="no simulator is running there"):
        address.parse(card.url).open()


async def test_a_frozen_card_holds_up_nothing_else_and_serves_again(card):
    card.process.send_signal(signal.SIGSTOP)
    for _ in range(3):
        with pytest.raises(DeviceFailure, match="no reply within"):
            await echoes(Channel(address.parse(card.url).open(), deadline=0.05), [4])
    card.process.send_signal(signal.SIGCONT)
    with connect(card.url) as channel:
        await echoes(channel, [4])


async def test_the_harness_gives_noise_and_presses_the_button_even_from_sleep(card):
    card.process.send_signal(launcher.TAMPER)
    with connect(card.url) as channel:
        replies = [await channel.call(ECHO, b"") for _ in range(8)]
    pressed, noise = zip(*(divmod(reply.cycles, 2**16) for reply in replies), strict=True)
    assert set(pressed) == {300}
    assert len(set(noise)) > 4


async def test_its_link_is_not_taken_for_a_serial_port(card):
    with pytest.raises(DeviceFailure, match=r"not a serial port.*use pcie\+sim://"):
        address.parse(card.url.replace("pcie+sim", "serial")).open()

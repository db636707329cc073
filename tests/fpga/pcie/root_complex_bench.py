"""Runs inside the simulator, under cocotb. See test_root_complex.py.

Alex Forencich's cocotbext-pcie is the host and the endpoint's protocol layers, and cocotbext-axi
stands for the bridge's master, with every channel pausing at random.
"""

import asyncio
import itertools
import logging
import random
from types import SimpleNamespace

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, Timer
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp
from cocotbext.pcie.core import Device, MemoryEndpoint, RootComplex

from lutlock_driver.frames import encode_request
from lutlock_driver.pcie import registers
from lutlock_driver.pcie.mailbox import Mailbox
from lutlock_driver.pcie.registers import SLOTS, TICKET, WORD, Offset, Status
from tests.fpga.link.echo import ECHO

from .echo_card import connect

INPUTS = "awvalid awaddr wvalid wdata wstrb bready arvalid araddr rready"
OUTPUTS = "awready wready bvalid bresp arready rvalid rdata rresp"


def axi_master(dut):
    ports = {name: getattr(dut, f"{name}_i") for name in INPUTS.split()}
    ports |= {name: getattr(dut, f"{name}_o") for name in OUTPUTS.split()}
    entity = SimpleNamespace(_name=dut._name, _log=dut._log, **ports)
    master = AxiLiteMaster(AxiLiteBus.from_entity(entity), dut.clk_i)
    write, read = master.write_if, master.read_if
    channels = write.aw_channel, write.w_channel, write.b_channel, read.ar_channel, read.r_channel
    for seed, channel in enumerate(channels):
        seeded = random.Random(seed)
        channel.set_pause_generator(itertools.cycle([seeded.random() < 0.6 for _ in range(97)]))
    return master


async def enumerated(dut):
    """The card's first BAR, as the root complex finds it."""
    for name in ("cocotb.pcie", f"cocotb.{dut._name}"):
        logging.getLogger(name).setLevel(logging.ERROR)
    cocotb.start_soon(Clock(dut.clk_i, 8, "ns").start())
    master = axi_master(dut)
    dut.rst_i.value, dut.bus_rst_i.value, dut.tamper_i.value = 1, 0, 0
    await ClockCycles(dut.clk_i, 4)
    dut.rst_i.value = 0

    async def read(offset, size):
        response = await master.read(offset, size)
        assert response.resp == AxiResp.OKAY
        return response.data

    async def write(offset, data):
        assert (await master.write(offset, data)).resp == AxiResp.OKAY

    endpoint = MemoryEndpoint()
    endpoint.vendor_id, endpoint.device_id = 0x10EE, 0x7021
    endpoint.add_mem_region(registers.WINDOW_SIZE, read, write)
    host = RootComplex()
    host.make_port().connect(Device(endpoint))
    await host.enumerate()
    card = host.find_device(endpoint.pcie_id)
    await card.enable_device()
    return card.bar_window[0]


class Window:
    """For the driver, which runs in a thread beside the simulation: a TLP for each word."""

    name = "the card"

    def __init__(self, bar):
        self._bar = bar

    async def read(self, offset, size):
        return self._read(offset, size)

    @cocotb.function
    async def _read(self, offset, size):
        if offset == Offset.STATUS:
            await Timer(1, "us")  # Simulated time passes only during an access.
        places = range(offset, offset + size, WORD)
        return b"".join([await self._bar.read(place, WORD) for place in places])

    @cocotb.function
    async def write(self, offset, data):
        for at in range(0, len(data), WORD):
            await self._bar.write(offset + at, data[at : at + WORD])

    def close(self):
        pass


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def the_driver_after_a_reset_of_the_bus(dut):
    bar = await enumerated(dut)
    dut.tamper_i.value = dut.bus_rst_i.value = 1
    await ClockCycles(dut.clk_i, 3)
    dut.tamper_i.value = dut.bus_rst_i.value = 0
    payloads = [random.Random(size).randbytes(size) for size in (156, 0, 1, 90, 255)]

    async def drive():
        with connect(Mailbox(Window(bar))) as channel:
            return await asyncio.gather(*(channel.call(ECHO, payload) for payload in payloads))

    replies = await cocotb.external(asyncio.run)(drive())
    assert [reply.payload for reply in replies] == payloads
    assert replies[0].cycles >> 16, "the bus's reset made the engine forget the tampering"


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def accesses_of_other_widths(dut):
    bar = await enumerated(dut)

    async def status():
        return Status(*await bar.read(Offset.STATUS, WORD))

    assert await bar.read(Offset.IDENTITY, 8) == b"LUTL\x01\0\0\0"
    assert await bar.read(Offset.IDENTITY + 1, 2) == b"UT"
    await bar.write(Offset.SESSION, b"\x01")
    assert (await status()).session == 0
    await bar.write(Offset.SESSION, TICKET.pack(1, 0))
    while -(await status()).taken % registers.COUNTS >= SLOTS:
        await Timer(1, "us")

    # One long TLP, whose writes follow each other at once, and are offered as buffers are wiped.
    payload = bytes(range(202))
    await bar.write(Offset.REQUESTS, encode_request(1, ECHO, payload))
    await bar.write(Offset.REQUESTS + 17, b"\xee")
    await bar.write(Offset.DOORBELL, TICKET.pack(1, 1))
    while not (await status()).filled:
        await Timer(2, "us")
    assert payload in await bar.read(Offset.REPLIES, 256)

"""The real UART and link around echo_core.sv, and a host that speaks to it byte by byte."""

import contextlib
import tempfile
from enum import IntEnum
from pathlib import Path

import serial

from lutlock_driver.commands import Status
from lutlock_driver.frames import ReplyDecoder, encode_request
from lutlock_driver.serial_port import SerialAddress
from lutlock_fpga import design, link_package
from lutlock_fpga.simulator import launcher, verilator

BARE_DEVICE = Path(__file__).parents[1] / "bare_device.sv"

ECHO = Status.OK
"""The double returns a plain opcode as the status."""

Trick = IntEnum(
    "Trick",
    "SLOW READ_BEYOND SKIP_WRITE FLIP_REQUEST FLIP_REPLY FLIP_POINTER FLIP_OPCODE COUNT_UNWIPED",
    start=0x80,
)


def link_sources(directory):
    """The link in compile order, with its generated package written into `directory`."""
    package = directory / "link_pkg.sv"
    package.write_text(link_package.render())
    files = sorted((design.RTL / "link").glob("*.sv"))
    return [package, *files]


def device_sources(directory):
    core = Path(__file__).with_name("echo_core.sv")
    return [*link_sources(directory), core, BARE_DEVICE]


def build(clock_hz=launcher.CLOCK_HZ, host_error=0.0):
    """`host_error` is how much longer the host's bits are than they should be."""
    flags = launcher.harness_flags(clock_hz * (1 + host_error))
    with tempfile.TemporaryDirectory() as directory:
        return verilator.build(
            BARE_DEVICE.stem,
            harness=launcher.HARNESS,
            profile=None,
            sources=device_sources(Path(directory)),
            parameters={"ClockHz": clock_hz},
            flags=flags,
        )


class Host:
    def __init__(self, port):
        self.port = port
        self._decoder = ReplyDecoder()
        self._replies = []

    def send(self, number, opcode, payload=b""):
        self.port.write(encode_request(number, opcode, payload))

    def receive(self):
        while not self._replies:
            data = self.port.read(max(1, self.port.in_waiting))
            assert data, "the device did not answer"
            self._replies += self._decoder.feed(data)
        return self._replies.pop(0)

    def call(self, opcode, payload=b""):
        self.send(0, opcode, payload)
        return self.receive()


@contextlib.contextmanager
def connect(program):
    with (
        launcher.run(program) as simulator,
        serial.Serial(SerialAddress.parse(simulator.url).path, timeout=30) as port,
    ):
        host = Host(port)
        port.write(bytes(32))  # Time for the wipe that follows reset.
        yield host

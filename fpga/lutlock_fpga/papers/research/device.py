"""Runs programs on the RTL of a research build, through its serial port."""

import asyncio
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lutlock_driver import address
from lutlock_driver.channel import Channel
from lutlock_driver.commands import MAX_PAYLOAD, Status
from lutlock_driver.curves import Curve
from lutlock_driver.errors import DeviceFailure, explain
from lutlock_driver.frames import Reply
from lutlock_driver.serial_port import BAUD
from lutlock_fpga.microcode.assembler import assemble
from lutlock_fpga.microcode.isa import ZERO
from lutlock_fpga.papers.research import design, wire
from lutlock_fpga.papers.research.datapath import Datapath
from lutlock_fpga.papers.research.program import ResearchProgram
from lutlock_fpga.simulator import launcher, verilator

_DEADLINE = 300
"""Seconds. The longest program takes millions of cycles, of a slow simulation."""

# Wide operations stay library calls, and little is optimised: building costs more than running.
_FLAGS = ("-fno-expand", "-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL=-Og")
# Each build leaves some of the instruction set, and some of its units' pins, unused.
_LINT = ("-Wall", "-Wno-UNUSEDPARAM", "-Wno-UNUSEDSIGNAL", "-Wno-PINCONNECTEMPTY")


@dataclass(frozen=True)
class Outcome:
    outputs: list[int]
    cycles: int
    """By the device's counter, from the start of the program to its end."""


class ResearchDevice:
    def __init__(self, url: str, datapath: Datapath, runner: asyncio.Runner) -> None:
        async def connect() -> Channel:
            return Channel(address.parse(url).open(), deadline=_DEADLINE)

        self.datapath = datapath
        self._runner = runner
        self._channel = runner.run(connect())
        self._curve: Curve | None = None

    def run(self, program: ResearchProgram, inputs: Sequence[int] = ()) -> Outcome:
        """Loads the program and its constants, and runs it once."""
        curve = program.curve
        if program.datapath != self.datapath:
            raise ValueError("the program was compiled for another build")
        if len(inputs) != (wanted := program.request_size // curve.size):
            raise ValueError(f"the program reads {wanted} numbers, not {len(inputs)}")
        if not all(0 <= each < curve.p for each in inputs):
            raise ValueError(f"an input is not in 0 … p - 1 for {curve.name}")
        if curve != self._curve:
            setting = ResearchProgram(self.datapath, curve)
            setting.set_modulus()
            setting.stop()
            self._run(setting, b"")
            self._curve = curve
        reply = self._run(program, _join(inputs, curve.size))
        outputs = [int.from_bytes(each) for each in _split(reply.payload, curve.size)]
        return Outcome(outputs, reply.cycles)

    def close(self) -> None:
        self._channel.end("the device was closed")

    def _run(self, program: ResearchProgram, payload: bytes) -> Reply:
        image = assemble(program)
        size = self.datapath.register_size
        constants = [each for each in image.constants.items() if each[0] != ZERO]
        for start in range(0, len(constants), batch := MAX_PAYLOAD // size):
            addresses, values = zip(*constants[start : start + batch], strict=True)
            setting = ResearchProgram(self.datapath, program.curve)
            for each in addresses:
                setting.set_constant(each)
            setting.stop()
            self._run(setting, _join(values, size))
        records = b"".join(wire.record(*each) for each in enumerate(image.instructions))
        for part in _split(records, MAX_PAYLOAD):
            self.call(wire.Opcode.LOAD, part)
        return self.call(wire.Opcode.RUN, payload)

    def call(self, opcode: int, payload: bytes) -> Reply:
        reply = self._runner.run(self._channel.call(opcode, payload))
        if reply.status != Status.OK:
            raise DeviceFailure(explain(reply.status))
        return reply


@cache
def build(datapath: Datapath) -> Path:
    """The simulator's program, built on first use. Any warning is a `SimulatorError`."""
    with tempfile.TemporaryDirectory() as scratch:
        sources = [*design.emit(Path(scratch), datapath), *sorted(Path(scratch).glob("*.hex"))]
        return verilator.build(
            design.TOP,
            harness=launcher.HARNESS,
            profile=None,
            sources=sources,
            parameters={"ClockHz": launcher.CLOCK_HZ, "Baud": BAUD, "Simulated": "1'b1"},
            flags=[
                f"-D{design.DEFINE}",
                *launcher.harness_flags(launcher.CLOCK_HZ),
                *_FLAGS,
                *_LINT,
            ],
        )


@contextmanager
def simulated(datapath: Datapath) -> Iterator[ResearchDevice]:
    with launcher.run(build(datapath)) as simulator, asyncio.Runner() as runner:
        device = ResearchDevice(simulator.url, datapath, runner)
        try:
            yield device
        finally:
            device.close()


def _join(integers: Iterable[int], size: int) -> bytes:
    return b"".join(each.to_bytes(size) for each in integers)


def _split(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]

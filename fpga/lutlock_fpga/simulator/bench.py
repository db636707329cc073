"""Runs commands on the RTL of the core alone, with no link, and with any image in its memories."""

import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lutlock_driver.commands import Profile, Status
from lutlock_fpga import design
from lutlock_fpga.microcode.assembler import Image
from lutlock_fpga.simulator import verilator

HARNESS = Path(__file__).with_name("core_bench.cpp")


@dataclass(frozen=True)
class Result:
    status: Status
    reply: bytes
    cycles: int
    """By the core's own counter: from `start_i` to `done_o`."""


def build(profile: Profile = Profile.FAST) -> Path:
    """The bench's program, built on first use. Raises `SimulatorError`."""
    return verilator.build("core", harness=HARNESS, profile=profile)


def run(program: Path, image: Image, commands: Iterable[tuple[int, bytes]]) -> list[Result]:
    """Resets the core once, and gives it each opcode and payload in turn."""
    lines = (" ".join(map(str, (opcode, len(payload), *payload))) for opcode, payload in commands)
    with tempfile.TemporaryDirectory(prefix="lutlock-") as memories:
        design.write_memories(Path(memories), image)
        done = subprocess.run(
            [program], cwd=memories, input="\n".join(lines), capture_output=True, text=True
        )
    if done.returncode:
        raise verilator.SimulatorError(f"The core did not finish a command.\n{done.stderr}")
    rows = (map(int, line.split()) for line in done.stdout.splitlines())
    return [Result(Status(status), bytes(reply), cycles) for status, cycles, *reply in rows]

"""Writes `warden_pkg`, and the contents of the warden's memories."""

import math
from collections.abc import Iterator, Mapping
from itertools import count, islice
from pathlib import Path

from lutlock_driver.commands import Status
from lutlock_fpga import systemverilog as sv
from lutlock_fpga.warden import health, isa
from lutlock_fpga.warden.program import Image


def render(image: Image) -> str:
    return sv.package("warden_pkg", __name__, [_instruction_set(image), _constants()])


def write_memories(directory: Path, image: Image) -> None:
    padding = [isa.Instruction()] * ((1 << image.rom_bits) - len(image.instructions))
    program = "".join(f"{each.encode():x}\n" for each in image.instructions + padding)
    memory = bytes(isa.CONSTANTS.start) + image.constants.ljust(len(isa.CONSTANTS), b"\0")
    (directory / "warden_program.hex").write_text(program)
    (directory / "warden_memory.hex").write_text(memory.hex("\n", 2) + "\n")


def _instruction_set(image: Image) -> Iterator[str]:
    bits = isa.FIELD_BITS
    enums = {"op": (isa.Op, "op"), "source": (isa.Source, "from"), "sink": (isa.Sink, "to")}
    for name, (members, prefix) in enums.items():
        yield from sv.enum(name, bits[name], prefix, members)
    yield from sv.enum("condition", max(isa.Condition).bit_length(), "if", isa.Condition)
    yield from sv.enum("event", max(isa.Event).bit_length(), "on", isa.Event)
    yield from sv.struct("instruction", {n: f"{n}_e" if n in enums else w for n, w in bits.items()})
    yield from sv.struct("signals", {str(each.name).lower(): 1 for each in reversed(isa.Signal)})
    yield from sv.struct("verdict", _bits(isa.VERDICT))
    yield from sv.struct("facts", _bits(isa.FACTS))
    yield from sv.struct("controls", _bits(isa.CONTROLS))
    yield from sv.integers(
        {
            "address_bits": isa.ADDRESS_BITS,
            "constants_address": isa.CONSTANTS.start,
            "stack_depth": isa.STACK_DEPTH,
            "rom_bits": image.rom_bits,
        }
    )
    yield f"localparam logic [7:0] WardenOk = 8'h{Status.OK:02x};"


def _constants() -> Iterator[str]:
    yield from sv.integers(
        {
            "noise_window": health.WINDOW,
            "repetition_cutoff": health.repetition_cutoff(),
            "proportion_cutoff": health.proportion_cutoff(),
        }
    )
    # FIPS 180-4, sections 4.2.2 and 5.3.3: 32 bits of the fractions of the primes' roots.
    primes = list(islice((n for n in count(2) if all(n % d for d in range(2, n))), 64))
    start = "".join(f"{int(math.sqrt(p) % 1 * 2**32):08x}" for p in primes[:8])
    rounds = "".join(f"{int(math.cbrt(p) % 1 * 2**32):08x}" for p in reversed(primes))
    yield f"localparam logic [255:0] Sha256Start = 256'h{start};"
    yield f"localparam logic [63:0][31:0] Sha256Constants = 2048'h{rounds};"


def _bits(sizes: Mapping[str, int]) -> dict[str, int]:
    return {name: 8 * size for name, size in sizes.items()}

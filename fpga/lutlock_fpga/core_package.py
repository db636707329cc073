"""Writes `core_pkg`: the RTL's copy of the instruction set, and the datapath's widths."""

from collections.abc import Iterable

from lutlock_driver.commands import Status
from lutlock_fpga import systemverilog as sv
from lutlock_fpga.bounds import limbs
from lutlock_fpga.microcode import isa
from lutlock_fpga.microcode.units import WORD_BITS
from lutlock_fpga.naming import camel
from lutlock_fpga.profiles import Build
from lutlock_fpga.programs.inversion import divsteps


def render(build: Build) -> str:
    return sv.package("core_pkg", __name__, [instruction_set(), _datapath(build)])


def instruction_set() -> Iterable[str]:
    bits = isa.FIELD_BITS
    yield from sv.enum("op", bits["op"], "op", isa.Op)
    yield from sv.enum("condition", bits["mode"], "if", isa.Condition)
    yield from sv.struct("instruction", {**bits, "op": "op_e"})
    yield from sv.integers({f"{name}_bits": width for name, width in bits.items() if name != "op"})
    for flags in (isa.AddMode, isa.Lookup):
        yield from sv.integers({f"{flag.name}_bit": flag.bit_length() - 1 for flag in flags})
    yield from sv.integers(
        {
            "shift_bits": isa.MAX_SHIFT.bit_length(),
            "digit_bits": isa.DIGIT_BITS,
            "command_vector": isa.COMMAND_VECTOR,
            "cleanup_vector": isa.CLEANUP_VECTOR,
            "divsteps_per_round": isa.DIVSTEPS_PER_ROUND,
        }
    )
    for status in (Status.OK, Status.FAULT):
        yield f"localparam logic [7:0] {camel(f'core_{status.name}')} = 8'h{status:02x};"


def _datapath(build: Build) -> Iterable[str]:
    units, steps = build.units, max(divsteps(max(curve.p, curve.n)) for curve in build.curves)
    yield f"localparam bit Pauses = 1'b{units.pauses:d};"
    yield from sv.integers(
        {
            "limbs": units.words,
            "word_bits": WORD_BITS,
            "counter_bits": units.counter_bits,
            "rom_bits": units.rom_bits,
            "divsteps_radix_bits": limbs.DIVSTEPS_RADIX_BITS,
            **build.constants,
        }
    )
    ranges = {name: limbs.hull(stage) for name, stage in build.stages().items()} | {
        "gcd_limb": limbs.divsteps_limb(steps),
        "matrix_entry": limbs.MATRIX_ENTRY,
        "delta": limbs.Range(-steps, steps),
    }
    yield "// Each stage of the datapath, and the range that is proved for it."
    for name, bound in ranges.items():
        span = f"{bound.low:_} .. {bound.high:_}"
        yield f"typedef logic signed [{bound.bits - 1}:0] {name.lower()}_t;  // {span}"

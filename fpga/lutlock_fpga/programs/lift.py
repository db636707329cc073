"""A y for a given x of secp256k1, which the link's compressed points need."""

from itertools import groupby

from lutlock_driver.curves import SECP256K1
from lutlock_fpga.microcode.program import Field, Program
from lutlock_fpga.microcode.storage import Variable
from lutlock_fpga.programs import request


def answer(program: Program, base: Variable, power: Variable) -> None:
    """p is 3 mod 4, so a square's root is one power of it. Each run of equal bits is a loop."""
    x = program.lift(program.value(program.load(request.operand(SECP256K1, 0))))
    program[base] = program[power] = x * x * x + SECP256K1.b

    def square() -> None:
        program[power] *= program[power]

    def square_and_multiply() -> None:
        square()
        program[power] *= program[base]

    most = 1 << program.units.counter_bits
    for bit, run in groupby(f"{(SECP256K1.p + 1) // 4:b}"[1:]):
        for left in range(len(list(run)), 0, -most):
            program.loop(min(left, most), square_and_multiply if bit == "1" else square)
    program.store(program[power], Field(0, SECP256K1.size))
    program.jump(program.on_cleanup)

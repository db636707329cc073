"""Inversion by divsteps: Bernstein and Yang, "Fast constant-time gcd computation and modular
inversion".

The divsteps unit works on f and g alone. While it runs a round, the multiplier applies the matrix
of the round before to the cofactors d and e, for which d·z = f·2^steps and e·z = g·2^steps (mod p).
"""

from collections.abc import Callable

from lutlock_fpga.microcode.isa import DIVSTEPS_PER_ROUND
from lutlock_fpga.microcode.program import Program
from lutlock_fpga.microcode.values import Value

DIVSTEPS = 590
"""From δ = 1/2 these bring any g below 2^256 to zero (Wuille, "safegcd-bounds")."""

_ROUNDS = -(-DIVSTEPS // DIVSTEPS_PER_ROUND)


def invert(program: Program, z: Value, meanwhile: Callable[[], None]) -> tuple[Value, Value]:
    """Two values whose product is 1/z, in a new block. `meanwhile` fills the first round's wait."""
    d, e, scaled = (program.storage.variable() for _ in range(3))
    program.start_divsteps(program.value(program.reduce(z)))
    program[d], program[e] = program.constant(0), program.constant(1)
    program[scaled] = z * pow(2, -2 * _ROUNDS * DIVSTEPS_PER_ROUND, program.units.modulus)
    meanwhile()

    def next_round() -> None:
        u, v, q, r = program.matrix()
        program.continue_divsteps()
        program[d], program[e] = v * program[e] + u * program[d], q * program[d] + r * program[e]

    program.loop(_ROUNDS - 1, next_round)

    # f has ended as ±1, so d = ±2^steps / z. Its square has no sign to fetch: 1/z = d²·z / 4^steps.
    u, v = program.matrix(2)
    last = u * program[d] + v * program[e]
    return last, last * program[scaled]

"""Inversion by divsteps: Bernstein and Yang, "Fast constant-time gcd computation and modular
inversion".

The divsteps unit works on f and g alone. While it runs a round, the multiplier applies the matrix
of the round before to the cofactors d and e, for which d·z = f·2^steps and e·z = g·2^steps (mod p).
"""

from collections.abc import Callable

from lutlock_fpga.microcode.isa import DIVSTEPS_PER_ROUND
from lutlock_fpga.microcode.program import Program
from lutlock_fpga.microcode.values import Value


def divsteps(modulus: int) -> int:
    """Whole rounds that bring any g to zero, from δ = 1/2.

    For b bits, n steps suffice if 9437·b + 1 ≤ 4096·n. HOL Light's Divstep library proves it.
    """
    steps = -(-(9437 * modulus.bit_length() + 1) // 4096)
    return -(-steps // DIVSTEPS_PER_ROUND) * DIVSTEPS_PER_ROUND


class Inverter:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._variables = [program.storage.variable() for _ in range(3)]

    def invert(self, z: Value, meanwhile: Callable[[], None]) -> tuple[Value, Value]:
        """Two values whose product is 1/z, in a new block. `meanwhile` fills the first wait."""
        program, (d, e, scaled) = self._program, self._variables
        modulus, steps = program.units.modulus, divsteps(program.units.modulus)
        rounds = steps // DIVSTEPS_PER_ROUND
        program.start_divsteps(program.value(program.reduce(z)), modulus)
        program[d], program[e] = program.constant(0), program.constant(1)
        # Neither that 1 nor any round's matrix is lifted, so each divides by the radix.
        excess = pow(2, steps, modulus) * pow(program.units.radix, -rounds - 1, modulus)
        program[scaled] = z * pow(excess, -2, modulus)
        meanwhile()

        def next_round() -> None:
            u, v, q, r = program.matrix()
            program.continue_divsteps()
            old_d, old_e = program[d], program[e]
            program[d], program[e] = v * old_e + u * old_d, q * old_d + r * old_e

        program.loop(rounds - 1, next_round)

        # f has ended as ±1, so d = ±excess / z. Its square has no sign: 1/z = d²·z / excess².
        u, v = program.matrix(2)
        last = u * program[d] + v * program[e]
        return last, last * program[scaled]

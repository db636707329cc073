"""A scalar as odd signed digits, none of them zero, with a tally of those that were consumed.

The recoding is Joye and Tunstall's ("Exponent recoding and regular exponentiation algorithms"). An
odd k is 2u - (16^windows - 1), and each window v of u is the digit 2v - 15.
"""

from lutlock_fpga.microcode.isa import DIGIT_BITS, TABLE_SIZE
from lutlock_fpga.microcode.program import Program
from lutlock_fpga.microcode.values import Value

MAGNITUDES = range(1, 2 * TABLE_SIZE, 2)


def offset(windows: int) -> int:
    return (1 << DIGIT_BITS * windows) - 1


class Digits:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._encoded, self._tally = program.storage.variable(), program.storage.variable()
        self._magnitudes = program.storage.constant_table(MAGNITUDES)

    def recode(self, k: Value, windows: int) -> None:
        """Of an odd k that is short enough, or else of the one that is congruent to it."""
        program = self._program
        half = pow(2, -1, program.units.modulus)
        self.start(program.value(program.reduce((k + offset(windows)) * half)))

    def start(self, encoded: Value) -> None:
        self._program[self._encoded] = encoded
        self._program[self._tally] = self._program.constant(0)

    def select(self) -> None:
        """Makes the digit that the counter names the one that lookups use."""
        self._program.digit(self._program[self._encoded])

    def consume(self) -> None:
        """Tallies the digit. Call it after its lookups, so that it sees any flip that they saw."""
        digit = self._program.lookup(self._magnitudes, signed=True)
        self._program[self._tally] = 2 * (TABLE_SIZE * self._program[self._tally]) + digit

    def consumed(self) -> Value:
        """The scalar that the digits consumed so far add up to, from the top."""
        return self._program.lift(self._program[self._tally])

"""Division modulo secp256k1's order n, on a multiplier that knows only p.

A residue is kept as two integers, high·2^128 + low. Times a factor of up to 96 bits, each is still
far shorter than p, so the field computes it exactly. Folding by 2^256 = C (mod n) shortens it.
"""

from typing import NamedTuple

from lutlock_driver.curves import SECP256K1
from lutlock_fpga.microcode.graph import Block
from lutlock_fpga.microcode.isa import DIVSTEPS_PER_ROUND
from lutlock_fpga.microcode.program import Field, Program
from lutlock_fpga.microcode.storage import Variable
from lutlock_fpga.microcode.values import Value
from lutlock_fpga.programs import request
from lutlock_fpga.programs.inversion import divsteps

N = SECP256K1.n
C = 2**256 - N

_HALF = 128
_PIECE = 96
_BIAS = 2**240
"""Exceeds any value that is floored, and so makes it positive."""


class _Residue(NamedTuple):
    high: Value
    low: Value


class Divider:
    """Holds the variables. Write `subroutines` somewhere that control does not fall into."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._total, self._other, self._gcd = (
            (program.storage.variable(), program.storage.variable()) for _ in range(3)
        )
        self._piece = program.storage.variable()
        self._step, self._fold = Block(), Block()

    def subroutines(self) -> None:
        program = self._program
        with program.subroutine(self._step):
            # Horner's rule: total ← total·2^96 + other·piece.
            pairs = zip(self._get(self._total), self._get(self._other), strict=True)
            piece = program[self._piece]
            self._set(self._total, _Residue(*(t * 2**_PIECE + o * piece for t, o in pairs)))
            program.label(self._fold)
            self._set(self._total, self._folded(self._get(self._total)))

    def divide(self) -> Value:
        """The least residue of (a + b·c) / k, from the request."""
        program = self._program
        k, a, b, c = (request.operand(SECP256K1, index) for index in range(4))
        self._start_product(self._load(c))
        for end in range(b.size % (_PIECE // 8), b.size + 1, _PIECE // 8):
            start = max(0, end - _PIECE // 8)
            self._multiply_in(program.value(program.load(Field(b.offset + start, end - start))))
        pairs = zip(self._get(self._total), self._load(a), strict=True)
        sign = self._cofactor(_Residue(*(product + addend for product, addend in pairs)), k)

        self._start_product(_Residue(*(half * sign for half in self._get(self._total))))
        scale = pow(2, -divsteps(N), N)
        for shift in (2 * _PIECE, _PIECE, 0):
            self._multiply_in(program.constant((scale >> shift) % 2**_PIECE))

        # One more fold leaves it in 0 … 2^256 - 1, where adding C carries out just if it reaches n.
        program.call(self._fold)
        high, low = self._get(self._total)
        return high * (1 << _HALF) + low - self._floor(high + self._floor(low + C)) * N

    def _cofactor(self, numerator: _Residue, divisor: Field) -> Value:
        """Leaves ±2^steps·numerator / divisor in the total, and returns that sign.

        The divsteps' matrices are applied to (0, numerator) mod n, and to (n, divisor) mod p, whose
        first member ends as the greatest common divisor, ±1, times 2^steps.
        """
        program, (f, g) = self._program, self._gcd
        k = program.value(program.load(divisor))
        program.start_divsteps(k, N)
        program[f], program[g] = program.constant(N), k
        self._start_product(numerator)

        def next_round() -> None:
            u, v, q, r = program.matrix()
            program.continue_divsteps()
            pairs = list(zip(self._get(self._total), self._get(self._other), strict=True))
            for variables, first, second in ((self._total, u, v), (self._other, q, r)):
                halves = (d * first + e * second for d, e in pairs)
                self._set(variables, self._folded(_Residue(*halves)))
            old_f, old_g = program[f], program[g]
            program[f], program[g] = old_f * u + old_g * v, old_f * q + old_g * r

        program.loop(divsteps(N) // DIVSTEPS_PER_ROUND, next_round)
        return program[f] * pow(2, -divsteps(N), SECP256K1.p)

    def _start_product(self, factor: _Residue) -> None:
        zero = self._program.constant(0)
        self._set(self._other, factor)
        self._set(self._total, _Residue(zero, zero))

    def _multiply_in(self, piece: Value) -> None:
        self._program[self._piece] = piece
        self._program.call(self._step)

    def _folded(self, residue: _Residue) -> _Residue:
        """Afterwards low is in 0 … 2^128 - 1, and high within 2^101 of that."""
        top = self._floor(residue.high)
        low = residue.low + top * C
        carry = self._floor(low)
        return _Residue(residue.high - top * 2**_HALF + carry, low - carry * 2**_HALF)

    def _floor(self, value: Value) -> Value:
        """⌊value / 2^128⌋, of either sign."""
        program = self._program
        return program.value(program.reduce(value + _BIAS, drop_bits=_HALF)) - (_BIAS >> _HALF)

    def _load(self, field: Field) -> _Residue:
        program, size = self._program, field.size // 2
        halves = (Field(field.offset + offset, size) for offset in (0, size))
        return _Residue(*(program.value(program.load(half)) for half in halves))

    def _get(self, variables: tuple[Variable, Variable]) -> _Residue:
        return _Residue(*(self._program[variable] for variable in variables))

    def _set(self, variables: tuple[Variable, Variable], residue: _Residue) -> None:
        for variable, half in zip(variables, residue, strict=True):
            self._program[variable] = half

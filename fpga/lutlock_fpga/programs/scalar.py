"""Splits a scalar into two blinded halves of signed digits, and checks the digits afterwards.

The split is that of Gallant, Lambert and Vanstone ("Faster point multiplication on elliptic curves
with efficient endomorphisms"). With the lattice basis (A1, B1), (A2, B2), any integers c1, c2 give

    k1 = k - c1·A1 - c2·A2,   k2 = -c1·B1 - c2·B2,   k1 + k2·λ = k  (mod n).

That freedom is spent three ways. Rounding k to the lattice makes the halves short. A random addend
blinds them (Ciet, "Aspects of fast and secure arithmetics for elliptic curve cryptography"). The
lowest bits make both odd, as `digits` needs.

The halves are far shorter than p, so the field's arithmetic computes them exactly.
"""

from lutlock_driver.curves import SECP256K1
from lutlock_fpga.microcode.isa import DIGIT_BITS, TABLE_SIZE
from lutlock_fpga.microcode.program import Field, Program
from lutlock_fpga.microcode.values import Value
from lutlock_fpga.programs.digits import Digits

P = SECP256K1.p

BETA = 0x7AE96A2B657C07106E64479EAC3434E99CF0497512F58995C1396C28719501EE
LAMBDA = 0x5363AD4CC05C30E0A5261C028812645A122E22EA20816678DF02967C1B23BD72
"""λ·(x, y) = (β·x, y)."""

A1 = B2 = 0x3086D221A7D46BCDE86C90E49284EB15
B1 = -0xE4437ED6010E88286F547FA90ABFE4C3
A2 = A1 - B1

_HALF = pow(2, -1, P)
_ROUNDING_ERROR = 4
"""c1 and c2 fall short of k·B2/n and -k·B1/n by less than this, and exceed them by at most 1.

Halved, an estimate loses under 1/2 by using only the top of k, under 1/2 by halving the odd
constant, and under 1 by its floor.
"""


def windows(blinding_bits: int) -> int:
    """Digits in each half, enough for any scalar and any blinding."""
    longest = (_ROUNDING_ERROR + 2 * ((1 << blinding_bits) - 1)) * (A1 + A2)
    return -(-longest.bit_length() // DIGIT_BITS)


class SplitScalar:
    """The variables of a split. `blinding` is two random fields, or empty for none."""

    def __init__(self, program: Program, scalar: Field, blinding: tuple[Field, ...]) -> None:
        storage = program.storage
        self.windows = windows(max((8 * field.size for field in blinding), default=0))
        self._program, self._scalar, self._blinding = program, scalar, blinding
        self._lattice = storage.variable(), storage.variable()
        self.halves = Digits(program), Digits(program)
        # Looked up with the sign of a window, this is +1/2 if the window is odd, else -1/2.
        self._parities = storage.constant_table(
            [(-1) ** (index + 1) * _HALF % P for index in range(TABLE_SIZE)]
        )

    def split(self) -> None:
        program, scalar = self._program, self._scalar
        top = program.value(program.load(Field(scalar.offset, scalar.size // 2)))
        k = program.value(program.load(scalar))
        program.count(0)
        program.digit(k)
        odd = program.lookup(self._parities, signed=True) + _HALF
        masks = [program.value(program.load(field)) for field in self._blinding]

        # A1 and B1 are odd and A2 is even. So k1 and k2 are odd if c1 = k + 1 and c2 = k, mod 2.
        low = [-odd + 1, odd]
        if masks:
            low = [2 * mask + bit for mask, bit in zip(masks, low, strict=True)]
        c1, c2 = (
            2 * program.value(program.reduce(top * (factor // 2), drop_bits=128)) + bits
            for factor, bits in zip((B2, -B1), low, strict=True)
        )
        program[self._lattice[0]], program[self._lattice[1]] = c1, c2
        for half, value in zip(self.halves, _halves(k, c1, c2), strict=True):
            half.recode(value, self.windows)

    def residue(self) -> Value:
        """Zero if the digits consumed were those of the scalar, which is read afresh.

        The halves' two errors are joined by a long constant, so a fault cannot cancel itself.
        """
        program = self._program
        k = program.value(program.load(self._scalar))
        # Negated, the basis lies in other words than the split's, so no word vouches for itself.
        c1, c2 = (program[c] for c in self._lattice)
        k1, k2 = k + (c1 * -A1 + c2 * -A2), c2 * -B2 - c1 * B1
        first, second = (half.consumed() for half in self.halves)
        return (k2 - second) * LAMBDA - first + k1


def _halves(k: Value, c1: Value, c2: Value) -> tuple[Value, Value]:
    return k - (c1 * A1 + c2 * A2), c1 * -B1 - c2 * B2

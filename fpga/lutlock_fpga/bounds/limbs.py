"""The number format that every datapath shares, and the ranges that it keeps to.

A field value is signed limbs of 18 bits, in radix 2^16. Carries are passed on by one place and
never rippled, so a limb may stray a little outside 0 … 2^16. `fixed_point` follows the RTL stage by
stage until the limbs' ranges reproduce themselves. The RTL takes the width of every stage from the
result, so the bounds hold for any operands and any program.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from lutlock_fpga.microcode.isa import DIVSTEPS_PER_ROUND
from lutlock_fpga.microcode.units import WORD_BITS

LIMB_BITS = 18
"""The width of a DSP block's inputs, and of a block RAM that is 1,024 deep."""

DIVSTEPS_RADIX_BITS = 32


@dataclass(frozen=True)
class Range:
    low: int
    high: int

    def __add__(self, other: Range) -> Range:
        return Range(self.low + other.low, self.high + other.high)

    def __sub__(self, other: Range) -> Range:
        return self + other * -1

    def __mul__(self, other: Range | int) -> Range:
        factors = (other, other) if isinstance(other, int) else (other.low, other.high)
        corners = [end * factor for end in (self.low, self.high) for factor in factors]
        return Range(min(corners), max(corners))

    @property
    def carry(self) -> Range:
        return Range(self.low >> WORD_BITS, self.high >> WORD_BITS)

    @property
    def bits(self) -> int:
        """In two's complement."""
        return 1 + max(self.high, ~self.low).bit_length()


NONE = Range(0, 0)
WORD = Range(0, (1 << WORD_BITS) - 1)
MATRIX_ENTRY = Range(-1 << DIVSTEPS_PER_ROUND, 1 << DIVSTEPS_PER_ROUND)

Stages = dict[str, list[Range]]
"""The range of each limb of each stage."""


def hull(ranges: Iterable[Range]) -> Range:
    listed = list(ranges)
    return Range(min(each.low for each in listed), max(each.high for each in listed))


def value(limbs: list[Range]) -> Range:
    return sum((limb * (1 << WORD_BITS * index) for index, limb in enumerate(limbs)), NONE)


def either_sign(limb: Range) -> Range:
    return hull([limb, limb * -1])


def fixed_point(
    count: int,
    multiplier: Callable[[list[Range]], Stages],
    carried: Callable[[list[Range]], list[Range]],
    max_shift: int,
) -> Stages:
    """Raises `OverflowError` if the format is too narrow.

    `multiplier` must give the stages Factor, which it multiplies, and Product.
    """
    # Registers also receive exact words, and matrix entries, whose top word is signed.
    limbs = [hull([WORD, _matrix_word(index)]) for index in range(count)]
    while True:
        found = multiplier(limbs)
        found["Sum"] = [
            either_sign(hull([limb, product]) * (1 << max_shift)) + either_sign(limb)
            for limb, product in zip(limbs, found["Product"], strict=True)
        ]
        found["Limb"] = [hull(pair) for pair in zip(limbs, carried(found["Sum"]), strict=True)]
        if hull(found["Limb"] + found["Factor"]).bits > LIMB_BITS:
            raise OverflowError(f"a limb or a factor needs over {LIMB_BITS} bits")
        if found["Limb"] == limbs:
            return found
        limbs = found["Limb"]


def divsteps_limb(steps: int) -> Range:
    """A limb of f or g. A step averages two, and adds the bit that falls from the limb above."""
    return either_sign(Range(0, (2 + steps) << DIVSTEPS_RADIX_BITS - 1))


def _matrix_word(index: int) -> Range:
    top = (MATRIX_ENTRY.bits - 1) // WORD_BITS
    shift = WORD_BITS * top
    return Range(MATRIX_ENTRY.low >> shift, MATRIX_ENTRY.high >> shift) if index == top else NONE

"""The `fast` datapath's number format, and the proof that none of its registers can overflow.

A field value is 16 signed limbs of 18 bits, in radix 2^16. Carries are passed on by one place and
never rippled, so a limb may stray a little outside 0 … 2^16. This module follows the RTL stage by
stage in interval arithmetic until the limbs' ranges reproduce themselves. The RTL takes the width
of every stage from here, so the bounds hold for any operands and any program.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from lutlock_driver.curves import SECP256K1
from lutlock_fpga.microcode.isa import DIVSTEPS_PER_ROUND, MAX_SHIFT
from lutlock_fpga.microcode.units import WORD_BITS

LIMBS = 16
LIMB_BITS = 18
"""The width of a DSP block's inputs, and of a block RAM that is 1,024 deep."""

FOLD_SHIFT = 2
FOLD_FACTOR = (1 << WORD_BITS * LIMBS) - SECP256K1.p - (1 << WORD_BITS * FOLD_SHIFT)
"""2^256 = 2^32 + 977 (mod p): a limb above the top comes back twice, shifted and multiplied."""

DIVSTEPS_RADIX_BITS = 32

_HALF = LIMBS // 2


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


_NONE = Range(0, 0)
_WORD = Range(0, (1 << WORD_BITS) - 1)

Stages = dict[str, list[Range]]


def hull(ranges: Iterable[Range]) -> Range:
    listed = list(ranges)
    return Range(min(each.low for each in listed), max(each.high for each in listed))


def stages(max_shift: int = MAX_SHIFT) -> Stages:
    """The range of each limb of each stage. Raises `OverflowError` if the format is too narrow."""
    # Registers also receive exact words, and matrix entries, whose top word is signed.
    limbs = [hull([_WORD, _matrix_word(index)]) for index in range(LIMBS)]
    while True:
        found = _multiplier(limbs)
        found["Sum"] = [
            _either_sign(hull([limb, product]) * (1 << max_shift)) + _either_sign(limb)
            for limb, product in zip(limbs, found["Product"], strict=True)
        ]
        found["Limb"] = [hull(pair) for pair in zip(limbs, _carried(found["Sum"]), strict=True)]
        if hull(found["Limb"] + found["Factor"]).bits > LIMB_BITS:
            raise OverflowError(f"a limb or a difference of two needs over {LIMB_BITS} bits")
        if found["Limb"] == limbs:
            break
        limbs = found["Limb"]
    value = sum((limb * (1 << WORD_BITS * i) for i, limb in enumerate(limbs)), _NONE)
    if not -SECP256K1.p <= value.low <= value.high < 2 * SECP256K1.p:
        raise OverflowError("adding or subtracting p once does not give the least residue")
    return found


def divsteps_limb(steps: int) -> Range:
    """A limb of f or g. A step averages two, and adds the bit that falls from the limb above."""
    return _either_sign(Range(0, (2 + steps) << DIVSTEPS_RADIX_BITS - 1))


MATRIX_ENTRY = Range(-1 << DIVSTEPS_PER_ROUND, 1 << DIVSTEPS_PER_ROUND)


def _matrix_word(index: int) -> Range:
    top = (MATRIX_ENTRY.bits - 1) // WORD_BITS
    shift = WORD_BITS * top
    return Range(MATRIX_ENTRY.low >> shift, MATRIX_ENTRY.high >> shift) if index == top else _NONE


def _either_sign(limb: Range) -> Range:
    return hull([limb, limb * -1])


def _multiplier(limbs: list[Range]) -> Stages:
    found: Stages = {"Factor": [], "Partial": [], "Quad": [], "Column": []}
    low, high = limbs[:_HALF], limbs[_HALF:]
    falling = [a - b for a, b in zip(low, high, strict=True)]
    passes = (low, low), (high, high), (falling, [each * -1 for each in falling])
    lows, highs, middles = (_convolved(x, y, found) for x, y in passes)

    wide = lows + highs
    for index, terms in enumerate(zip(lows, highs, middles, strict=True)):
        wide[_HALF + index] += sum(terms, _NONE)
    above = wide[LIMBS:]
    for index in range(FOLD_SHIFT):
        above[index] += above[LIMBS - FOLD_SHIFT + index]
    shifted = [_NONE] * FOLD_SHIFT + above[:-FOLD_SHIFT]
    found["Wide"] = wide + above
    found["Folded"] = [wide[i] + shifted[i] + above[i] * FOLD_FACTOR for i in range(LIMBS)]
    found["Product"] = _carried(found["Folded"])
    return found


def _convolved(x: list[Range], y: list[Range], found: Stages) -> list[Range]:
    found["Factor"] += x + y
    found["Partial"] += [a * b for a in x for b in y]
    columns = [_NONE] * LIMBS
    for rows in (range(_HALF // 2), range(_HALF // 2, _HALF)):
        for k in range(rows.start, rows.stop + _HALF - 1):
            quad = sum((x[i] * y[k - i] for i in rows if 0 <= k - i < _HALF), _NONE)
            found["Quad"].append(quad)
            columns[k] += _WORD
            columns[k + 1] += quad.carry
    found["Column"] += columns
    return columns


def _carried(limbs: list[Range]) -> list[Range]:
    top = limbs[-1].carry
    result = [_WORD + carry for carry in (top * FOLD_FACTOR, *(each.carry for each in limbs[:-1]))]
    result[FOLD_SHIFT] += top
    return result
